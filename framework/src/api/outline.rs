//! The text of a snapshot: lines that each state one fact, indented under the line that they describe.

use std::fmt;

use super::SnapshotError;

/// How deeply lines may nest.
pub(super) const DEEPEST: usize = 200;

/// What can be said of a value's JSON form.
const SHAPE: &[&str] = &["is", "see", "may"];

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Line {
    pub text: String,
    pub children: Vec<Line>,
    /// The line's number if it was read from a text, and otherwise 0.
    number: usize,
}

impl Line {
    pub fn new(text: impl Into<String>, children: Vec<Self>) -> Self {
        Self { text: text.into(), children, number: 0 }
    }

    pub fn leaf(text: impl Into<String>) -> Self {
        Self::new(text, Vec::new())
    }

    /// The first word, and the rest.
    pub fn split(&self) -> (&str, &str) {
        self.text.split_once(' ').unwrap_or((&self.text, ""))
    }

    /// Those of `lines` whose first word is `kind`, each after the rest of its text.
    pub fn of_kind<'a>(lines: &'a [Self], kind: &'a str) -> impl Iterator<Item = (&'a str, &'a Self)> {
        lines.iter().filter(move |line| line.split().0 == kind).map(|line| (line.split().1, line))
    }

    pub fn error(&self, cause: &str) -> SnapshotError {
        SnapshotError::at(self.number, cause)
    }

    /// Checks that this line and those under it are where they belong. A line that was skipped would guard nothing.
    pub fn check_within(&self, parent: Option<&str>) -> Result<(), SnapshotError> {
        let (kind, _) = self.split();
        let belongs = match parent {
            None => ["feature", "point", "type"].contains(&kind),
            Some("point") => ["was", "allows", "value"].contains(&kind),
            Some("value") => ["was", "read", "write"].contains(&kind) || SHAPE.contains(&kind),
            Some("is") => ["field", "item", "items", "values"].contains(&kind),
            Some("type" | "field" | "item" | "items" | "values") => SHAPE.contains(&kind),
            Some(_) => false,
        };
        if !belongs {
            return Err(self.error(&format!("`{:.60}` does not belong here", self.text.escape_debug().to_string())));
        }
        self.children.iter().try_for_each(|child| child.check_within(Some(kind)))
    }

    fn write(&self, f: &mut fmt::Formatter<'_>, indent: usize) -> fmt::Result {
        writeln!(f, "{:indent$}{}", "", self.text)?;
        self.children.iter().try_for_each(|child| child.write(f, indent + 2))
    }
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, 0)
    }
}

pub(super) fn parse(text: &str) -> Result<Vec<Line>, SnapshotError> {
    // The lines that may still get children, each after its indentation.
    let (mut open, mut top) = (Vec::<(usize, Line)>::new(), Vec::new());
    let mut close = |open: &mut Vec<(usize, Line)>, indent: usize| {
        while let Some((_, line)) = open.pop_if(|(its, _)| *its >= indent) {
            open.last_mut().map_or(&mut top, |(_, parent)| &mut parent.children).push(line);
        }
    };
    let numbered = text.trim_start_matches('\u{feff}').lines().zip(1..);
    for (written, number) in numbered.filter(|(written, _)| !written.trim().is_empty()) {
        let indent = written.len() - written.trim_start().len();
        close(&mut open, indent);
        if open.len() == DEEPEST {
            return Err(SnapshotError::at(number, &format!("it is nested more than {DEEPEST} deep")));
        }
        open.push((indent, Line { number, ..Line::leaf(written.trim()) }));
    }
    close(&mut open, 0);
    match top.first().and_then(|header| header.children.first()) {
        Some(indented) => Err(indented.error("it is indented under the first line")),
        None => Ok(top),
    }
}
