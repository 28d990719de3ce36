/// Some things, by name, or all of them.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Selection {
    /// Whatever there is.
    All,
    /// These alone.
    Only(Vec<String>),
}

impl Selection {
    /// Whether it includes `name`, in any letter case.
    pub fn allows(&self, name: &str) -> bool {
        *self == Self::All || self.names().iter().any(|allowed| allowed.eq_ignore_ascii_case(name))
    }

    /// The names that are spelt out.
    pub fn names(&self) -> &[String] {
        match self {
            Self::All => &[],
            Self::Only(names) => names,
        }
    }
}
