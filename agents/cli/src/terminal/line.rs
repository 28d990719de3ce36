//! Styled text. Everything on screen is a [`Line`], which escapes control characters and masks API keys in its text.

use nu_ansi_term::{Color, Style};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::kind::has_colour;
use super::text::{inert, masked};

pub fn plain() -> Style {
    Style::new()
}

pub fn dim() -> Style {
    Style::new().dimmed()
}

pub fn bold() -> Style {
    Style::new().bold()
}

pub fn accent() -> Style {
    Color::Cyan.normal()
}

pub fn good() -> Style {
    Color::Green.normal()
}

pub fn wary() -> Style {
    Color::Yellow.normal()
}

pub fn bad() -> Style {
    Color::Red.normal()
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Line(Vec<(Style, String)>);

/// Where a line that is too long may break.
#[derive(Clone, Copy, PartialEq)]
pub enum Break {
    AtSpaces,
    /// For code, whose spaces matter.
    Anywhere,
}

impl Line {
    pub fn new(style: Style, text: &str) -> Self {
        Self::default().and(style, text)
    }

    pub fn spaces(count: usize) -> Self {
        Self::new(plain(), &" ".repeat(count))
    }

    pub fn and(mut self, style: Style, text: &str) -> Self {
        self.push(style, text);
        self
    }

    pub fn push(&mut self, style: Style, text: &str) {
        self.push_clean(style, &inert(&masked(text.to_owned())).replace('\t', "    "));
    }

    fn push_clean(&mut self, style: Style, text: &str) {
        match self.0.last_mut() {
            _ if text.is_empty() => {}
            Some((last, run)) if *last == style => run.push_str(text),
            _ => self.0.push((style, text.to_owned())),
        }
    }

    pub fn then(mut self, other: &Self) -> Self {
        other.0.iter().for_each(|(style, text)| self.push_clean(*style, text));
        self
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn width(&self) -> usize {
        self.graphemes().map(|(_, grapheme)| grapheme.width()).sum()
    }

    pub fn text(&self) -> String {
        self.0.iter().map(|(_, text)| &**text).collect()
    }

    /// The text with the escape codes for its styles, if colour is enabled.
    pub fn painted(&self) -> String {
        if has_colour() {
            self.0.iter().map(|(style, text)| style.paint(text).to_string()).collect()
        } else {
            self.text()
        }
    }

    fn graphemes(&self) -> impl Iterator<Item = (Style, &str)> {
        self.0.iter().flat_map(|(style, text)| text.graphemes(true).map(|grapheme| (*style, grapheme)))
    }

    /// Cuts the line to at most `width` columns, with an ellipsis if it was longer.
    pub fn clipped(&self, width: usize) -> Self {
        if self.width() <= width {
            return self.clone();
        }
        let (mut start, mut used) = (Self::default(), 0);
        for (style, grapheme) in self.graphemes() {
            used += grapheme.width();
            if used >= width {
                return start.and(style, "…");
            }
            start.push_clean(style, grapheme);
        }
        start
    }

    /// Wraps the line into rows of at most `width` columns.
    /// The first row is prefixed with `first`, and the others with `rest`.
    pub fn wrapped(&self, first: &Self, rest: &Self, width: usize, breaks: Break) -> Vec<Self> {
        // Mask again: a key that was pushed in pieces is whole now, and wrapping would split it again.
        let whole = Self(self.0.iter().map(|(style, text)| (*style, masked(text.clone()))).collect());
        let cells = Vec::from_iter(whole.graphemes());
        let (mut rows, mut left) = (Vec::new(), &cells[..]);
        loop {
            let margin = if rows.is_empty() { first } else { rest };
            let mut used = margin.width();
            let fitting = left.iter().take_while(|(_, grapheme)| {
                used += grapheme.width();
                used <= width
            });
            let mut end = fitting.count().max(1).min(left.len());
            let mut next = end;
            if breaks == Break::AtSpaces && end < left.len() {
                end = (1..=end).rfind(|&at| left[at].1 == " " && left[at - 1].1 != " ").unwrap_or(end);
                next = end + left[end..].iter().take_while(|(_, grapheme)| *grapheme == " ").count();
            }
            let mut row = margin.clone();
            left[..end].iter().for_each(|(style, grapheme)| row.push_clean(*style, grapheme));
            rows.push(row);
            left = &left[next..];
            if left.is_empty() {
                return rows;
            }
        }
    }
}

/// Wraps plain text, with `mark` before the first row. If a long line has two columns, it continues under the second.
pub fn paragraphs(mark: &Line, style: Style, text: &str, width: usize) -> Vec<Line> {
    let margin = Line::spaces(mark.width());
    let rows = text.trim_end().lines().enumerate().flat_map(|(number, line)| {
        let indent = line.len() - line.trim_start().len();
        let gap = line[indent..].find("  ").map_or(0, |gap| indent + gap);
        let column = line[..line.len() - line[gap..].trim_start().len()].width();
        let rest = Line::spaces(mark.width() + if column <= width / 2 { column } else { 4 });
        Line::new(style, line).wrapped(if number == 0 { mark } else { &margin }, &rest, width, Break::AtSpaces)
    });
    rows.collect()
}

/// Formats a count with its noun, as in `1 line` or `2 lines`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
