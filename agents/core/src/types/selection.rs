/// A choice of named things, such as tools: either all of them, or those in a list.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Selection {
    /// Everything that is available.
    All,
    /// Only the things with these names.
    Only(Vec<String>),
}

impl Selection {
    /// Whether the selection includes `name`, in any letter case.
    pub fn allows(&self, name: &str) -> bool {
        *self == Self::All || self.names().iter().any(|allowed| allowed.eq_ignore_ascii_case(name))
    }

    /// The listed names. There are none for [`All`](Self::All).
    pub fn names(&self) -> &[String] {
        match self {
            Self::All => &[],
            Self::Only(names) => names,
        }
    }
}
