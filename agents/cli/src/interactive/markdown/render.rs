//! Rendering Markdown to rows, and counting the rows that more text could not change.

use std::ops::Range;

use nu_ansi_term::Style;
use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use super::table::Table;
use crate::terminal::has_colour;
use crate::terminal::line::{Break, Line, accent, dim, plain};

/// Lists and quotes that are deeper than this are indented no further.
const DEEPEST: usize = 8;

#[derive(Default)]
pub struct Page {
    pub rows: Vec<Line>,
    /// How many of the rows are final.
    pub settled: usize,
    /// The start of the last block that is certain to be at the top level. Rendering can restart there.
    pub last_block: Place,
}

#[derive(Default)]
pub struct Place {
    pub offset: usize,
    pub row: usize,
}

pub fn render(source: &str, width: usize) -> Page {
    let whole_lines = source.rfind('\n').map_or(0, |end| end + 1);
    let mut renderer = Renderer { source, whole_lines, width, ..Renderer::default() };
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
    for (event, range) in Parser::new_ext(source, options).into_offset_iter() {
        renderer.take(event, range);
    }
    renderer.definitions_before(source.len());
    renderer.page
}

#[derive(Default)]
struct Renderer<'a> {
    source: &'a str,
    /// The offset of the unfinished last line, which may still turn out to be any kind of block.
    whole_lines: usize,
    width: usize,
    page: Page,
    /// The line that is being put together.
    line: Line,
    styles: Vec<Style>,
    margins: Vec<Margin>,
    /// The next number of each open list.
    lists: Vec<Option<u64>>,
    links: Vec<String>,
    table: Option<Table>,
    is_verbatim: bool,
    open_blocks: usize,
    /// The block that ended last, if no other block has begun since.
    ended: Option<TagEnd>,
    end_of_top_block: usize,
}

struct Margin {
    /// Replaces `indent` on the first row, as a list item's bullet does.
    marker: Option<Line>,
    indent: Line,
}

impl Renderer<'_> {
    fn take(&mut self, event: Event<'_>, range: Range<usize>) {
        let style = self.styles.last().copied().unwrap_or_default();
        match event {
            Event::Start(Tag::Emphasis) => self.styles.push(style.italic()),
            Event::Start(Tag::Strong) => self.styles.push(style.bold()),
            Event::Start(Tag::Strikethrough) | Event::End(TagEnd::Strikethrough) if !has_colour() => {
                self.line.push(style, "~~")
            }
            Event::Start(Tag::Strikethrough) => self.styles.push(style.strikethrough()),
            Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Strikethrough) => drop(self.styles.pop()),
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                let is_its_own_text = self.source[range].trim_start_matches(['[', '<']).starts_with(&*dest_url);
                self.links.push(if is_its_own_text { String::new() } else { format!(" ({dest_url})") });
                self.styles.push(style.underline());
            }
            Event::End(TagEnd::Link | TagEnd::Image) => {
                self.styles.pop();
                self.line.push(dim(), &self.links.pop().unwrap_or_default());
            }
            Event::Start(Tag::TableHead | Tag::TableRow) => self.table.iter_mut().for_each(Table::begin_row),
            Event::Start(Tag::TableCell) => {
                self.styles.push(if self.table.as_ref().is_some_and(Table::is_in_head) { style.bold() } else { style })
            }
            Event::End(TagEnd::TableCell) => {
                self.styles.pop();
                self.table.iter_mut().for_each(|table| table.push(std::mem::take(&mut self.line)));
            }
            Event::End(TagEnd::TableHead | TagEnd::TableRow) => {}
            Event::Start(block) => self.begin(block, range),
            Event::End(block) => self.end(block, range),
            Event::Rule => {
                self.begin(Tag::Paragraph, range.clone());
                self.line = Line::new(dim(), &"─".repeat(self.room()));
                self.end(TagEnd::Paragraph, range);
            }
            Event::Text(text) | Event::Html(text) if self.is_verbatim => self.verbatim(style, &text, range),
            Event::Text(text) | Event::InlineHtml(text) => self.line.push(style, &text.replace('\n', " ")),
            Event::Code(code) if has_colour() => {
                self.line.push(Style { foreground: accent().foreground, ..style }, &code)
            }
            Event::Code(code) => self.line.push(style, &format!("`{code}`")),
            // In a chat, a single newline is meant as a line break.
            Event::SoftBreak | Event::HardBreak => self.flush(),
            _ => {}
        }
    }

    fn begin(&mut self, block: Tag<'_>, range: Range<usize>) {
        self.flush();
        let ended = self.ended.take();
        let line_start = || self.source[..range.start].rfind('\n').map_or(0, |end| end + 1);
        let offset = (self.open_blocks == 0).then(line_start);
        // Tight and loose lists are drawn alike, since a later item can turn a tight list into a loose one.
        let is_apart = self.lists.is_empty() || (ended == Some(TagEnd::Paragraph) && block == Tag::Paragraph);
        offset.inspect(|&offset| self.definitions_before(offset));
        if (offset.is_some() && !self.page.rows.is_empty()) || (ended.is_some() && is_apart) {
            let gap = self.margin(false);
            self.page.rows.push(gap);
        }

        // A table is recognised only by its second line.
        let known_by = match block {
            Tag::Table(_) => range.start + self.source[range.clone()].find('\n').map_or(0, |end| end + 1),
            _ => range.start,
        };
        if known_by < self.whole_lines {
            self.page.settled = self.page.rows.len();
            if let Some(offset) = offset {
                self.page.last_block = Place { offset, row: self.page.rows.len() };
            }
        }

        self.open_blocks += 1;
        match block {
            Tag::Heading { level, .. } => {
                let style = if level <= HeadingLevel::H2 { accent().bold() } else { plain().bold() };
                self.styles.push(if level == HeadingLevel::H1 { style.underline() } else { style });
                if !has_colour() {
                    self.line.push(style, &format!("{} ", "#".repeat(level as usize)));
                }
            }
            Tag::BlockQuote(_) => self.margins.push(Margin { marker: None, indent: Line::new(dim(), "▎ ") }),
            Tag::List(first) => self.lists.push(first),
            Tag::Item => {
                let marker = match self.lists.last_mut() {
                    Some(Some(number)) => format!("{}. ", std::mem::replace(number, *number + 1)),
                    _ => "• ".to_owned(),
                };
                let marker = Line::new(accent(), &marker);
                self.margins.push(Margin { indent: Line::spaces(marker.width()), marker: Some(marker) });
            }
            Tag::CodeBlock(kind) => {
                self.margins.push(Margin { marker: None, indent: Line::spaces(2) });
                if let CodeBlockKind::Fenced(language) = kind {
                    self.line.push(dim(), if has_colour() { &language } else { "" });
                    self.flush();
                }
                self.styles.push(accent());
                self.is_verbatim = true;
            }
            Tag::HtmlBlock => self.is_verbatim = true,
            Tag::Table(alignments) => self.table = Some(Table::new(alignments)),
            _ => {}
        }
    }

    fn end(&mut self, block: TagEnd, range: Range<usize>) {
        self.flush();
        match block {
            TagEnd::Heading(_) => drop(self.styles.pop()),
            TagEnd::List(_) => drop(self.lists.pop()),
            TagEnd::BlockQuote(_) | TagEnd::Item => {
                if self.margins.len() <= DEEPEST && self.margins.last().is_some_and(|margin| margin.marker.is_some()) {
                    self.emit();
                }
                self.margins.pop();
            }
            TagEnd::CodeBlock => drop((self.margins.pop(), self.styles.pop())),
            TagEnd::Table => {
                for row in self.table.take().map(|table| table.rows(self.room())).unwrap_or_default() {
                    let row = self.margin(true).then(&row);
                    self.page.rows.push(row);
                }
            }
            _ => {}
        }
        (self.is_verbatim, self.ended) = (false, Some(block));
        self.open_blocks -= 1;
        if self.open_blocks == 0 {
            self.end_of_top_block = range.end;
            let is_closed = self.source[..range.end].ends_with('\n') && self.source[range.end..].starts_with('\n');
            if is_closed && matches!(block, TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::Table) {
                self.page.settled = self.page.rows.len();
            }
        }
    }

    fn verbatim(&mut self, style: Style, text: &str, range: Range<usize>) {
        let mut lines = text.split_inclusive('\n').peekable();
        while let Some(line) = lines.next() {
            self.line.push(style, line.trim_end_matches(['\r', '\n']));
            if line.ends_with('\n') {
                self.emit();
                if lines.peek().is_some() || range.end <= self.whole_lines {
                    self.page.settled = self.page.rows.len();
                }
            }
        }
    }

    /// Shows link definitions such as `[1]: address`, for which the parser has no event.
    /// A reference to one may already be on screen, so the reader needs the address.
    fn definitions_before(&mut self, offset: usize) {
        let skipped = self.source.get(self.end_of_top_block..offset).unwrap_or_default().trim();
        if !skipped.is_empty() && !self.page.rows.is_empty() {
            self.page.rows.push(Line::default());
        }
        for line in skipped.lines() {
            self.line.push(dim(), line);
            self.flush();
        }
    }

    fn flush(&mut self) {
        if !self.line.is_empty() {
            self.emit();
        }
    }

    fn emit(&mut self) {
        let (first, rest) = (self.margin(true), self.margin(false));
        let breaks = if self.is_verbatim { Break::Anywhere } else { Break::AtSpaces };
        self.page.rows.extend(std::mem::take(&mut self.line).wrapped(&first, &rest, self.width, breaks));
    }

    fn margin(&mut self, takes_markers: bool) -> Line {
        let whole = self.margins.iter_mut().take(DEEPEST).fold(Line::default(), |line, margin| {
            line.then(margin.marker.take_if(|_| takes_markers).as_ref().unwrap_or(&margin.indent))
        });
        whole.clipped(self.width / 2)
    }

    fn room(&mut self) -> usize {
        let margin = self.margin(false).width();
        self.width.saturating_sub(margin)
    }
}
