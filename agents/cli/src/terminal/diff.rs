//! Unified diffs.

use super::line::{Break, Line, accent, bad, dim, good, plain};
use super::text::{masked, unambiguous};

/// Returns the diff without its two file name lines, or `None` if `text` is not a diff.
pub fn body(text: &str) -> Option<&str> {
    let (_, rest) = text.strip_prefix("--- ")?.split_once('\n')?;
    Some(rest.strip_prefix("+++ ")?.split_once('\n')?.1)
}

/// Counts the added and removed lines, as in `+3 -1`.
pub fn summary(body: &str) -> Line {
    let count = |sign| format!("{sign}{}", body.lines().filter(|line| line.starts_with(sign)).count());
    Line::new(good(), &count('+')).and(plain(), " ").and(bad(), &count('-'))
}

/// Shows all of `text` behind a vertical bar, so that it cannot be mistaken for the program's own output.
pub fn quoted(text: &str, is_diff: bool, width: usize) -> Vec<Line> {
    let bar = Line::new(dim(), "  │ ");
    let folded = if is_diff { Line::new(dim(), "  ┆  ") } else { Line::new(dim(), "  ┆ ") };
    let text = masked(text.to_owned());
    let rows = text.lines().flat_map(|line| {
        let style = match line.chars().next().filter(|_| is_diff) {
            Some('+') => good(),
            Some('-') => bad(),
            Some('@') => accent(),
            _ => plain(),
        };
        Line::new(style, &unambiguous(line)).wrapped(&bar, &folded, width, Break::Anywhere)
    });
    rows.collect()
}
