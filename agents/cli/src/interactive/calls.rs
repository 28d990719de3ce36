//! Compact rendering of a tool call and its result.

use std::path::Path;

use serde_json::Value;

use crate::terminal::diff;
use crate::terminal::line::{Line, accent, bad, bold, counted, dim, paragraphs, plain};
use crate::terminal::masked;

/// The arguments that say most about a call, in the order in which they are shown.
const TELLING: [&str; 6] = ["command", "search_string", "file_path", "directory", "agent_name", "prompt"];
const MOST_OUTPUT_ROWS: usize = 4;
const MOST_DIFF_ROWS: usize = 40;

pub fn call(name: &str, arguments: &Value, project: &Path, width: usize) -> Line {
    let inside = format!("{}/", project.display());
    let telling = TELLING.iter().filter_map(|key| arguments[key].as_str());
    let near = |text: &str| text.strip_prefix(&inside).filter(|rest| !rest.starts_with('~')).unwrap_or(text).to_owned();
    let mut words = Vec::from_iter(telling.map(near));
    if words.is_empty() {
        let fields = arguments.as_object().into_iter().flatten();
        words.extend(fields.map(|(key, value)| format!("{key}={value}")));
    }
    let words = masked(words.join(" "));
    let words = Vec::from_iter(words.split_whitespace().take(width)).join(" ");
    Line::new(accent(), "● ").and(bold(), name).and(plain(), format!(" {words}").trim_end()).clipped(width)
}

pub fn output(name: &str, text: &str, was_previewed: bool, width: usize) -> Vec<Line> {
    if let Some(body) = diff::body(text).filter(|_| !matches!(name, "shell" | "read_file")) {
        let rows = if was_previewed { Vec::new() } else { diff::quoted(body, true, width) };
        return [at_most(MOST_DIFF_ROWS, rows), vec![corner().then(&diff::summary(body))]].concat();
    }
    let lines = Vec::from_iter(text.trim_end().lines());
    let row = |margin: Line, style, text: &str| margin.and(style, text).clipped(width);
    match (name, &lines[..]) {
        (_, []) => vec![row(corner(), dim(), "no output")],
        // The end of a command's output usually matters most. The last line is the exit status.
        ("shell", [printed @ .., status]) => {
            let hidden = printed.len().saturating_sub(MOST_OUTPUT_ROWS);
            let note = (hidden > 0).then(|| format!("… {}", counted(hidden, "earlier line")));
            let shown = note.as_deref().into_iter().chain(printed[hidden..].iter().copied());
            let rows = shown.map(|line| row(Line::new(dim(), "  │ "), dim(), line));
            let style = if *status == "[Exit status 0.]" { dim() } else { bad() };
            rows.chain([row(corner(), style, status.trim_matches(['[', '.', ']']))]).collect()
        }
        (_, [only]) => vec![row(corner(), dim(), only)],
        _ => vec![row(corner(), dim(), &counted(lines.len(), "line"))],
    }
}

/// The last lines that a running command has printed.
/// Each line shows only the text after its last carriage return, since that is how a progress bar redraws itself.
pub fn latest_output(printed: &str, width: usize) -> Vec<Line> {
    let lines = Vec::from_iter(printed.trim_end().lines().rev().take(MOST_OUTPUT_ROWS));
    let row = |line: &str| {
        Line::new(dim(), "  │ ")
            .and(dim(), &format!("{:.width$}", line.rsplit('\r').next().unwrap_or(line)))
            .clipped(width)
    };
    lines.into_iter().rev().map(row).collect()
}

pub fn failure(text: &str, width: usize) -> Vec<Line> {
    let mut rows = paragraphs(&corner(), bad(), text, width);
    // Cut out the middle, since the cause is at the start or the end.
    if rows.len() > 2 * MOST_OUTPUT_ROWS {
        rows.splice(MOST_OUTPUT_ROWS..=rows.len() - MOST_OUTPUT_ROWS, [Line::new(dim(), "    …")]);
    }
    rows
}

fn corner() -> Line {
    Line::new(dim(), "  └ ")
}

pub fn at_most(limit: usize, mut rows: Vec<Line>) -> Vec<Line> {
    if rows.len() > limit {
        let hidden = rows.drain(limit - 1..).count();
        rows.push(Line::new(dim(), &format!("  … {hidden} more lines")));
    }
    rows
}
