//! A table, fitted to a width.

use pulldown_cmark::Alignment;

use crate::terminal::line::{Break, Line, dim};

const GAP: usize = 2;
/// A table whose columns would be squeezed below this is shown as a list of records.
const NARROWEST: usize = 10;

pub struct Table {
    alignments: Vec<Alignment>,
    /// The first row is the head. The parser gives each row a cell for each column.
    cells: Vec<Vec<Line>>,
}

impl Table {
    pub fn new(alignments: Vec<Alignment>) -> Self {
        Self { alignments, cells: Vec::new() }
    }

    pub fn begin_row(&mut self) {
        self.cells.push(Vec::new());
    }

    pub fn is_in_head(&self) -> bool {
        self.cells.len() == 1
    }

    pub fn push(&mut self, cell: Line) {
        if let Some(row) = self.cells.last_mut() {
            row.push(cell);
        }
    }

    pub fn rows(&self, width: usize) -> Vec<Line> {
        let widest = |column| self.cells.iter().filter_map(|row| row.get(column)).map(Line::width).fold(1, usize::max);
        let natural = Vec::from_iter((0..self.alignments.len()).map(widest));
        let fits = |&limit: &usize| natural.iter().map(|&own| own.min(limit) + GAP).sum::<usize>() <= width + GAP;
        let Some(limit) = (NARROWEST..=width).rfind(fits) else { return self.records(width) };
        let widths = Vec::from_iter(natural.iter().map(|&own| own.min(limit)));

        let rule = Vec::from_iter(widths.iter().map(|&width| "─".repeat(width))).join(&" ".repeat(GAP));
        let mut rows = self.cells.iter().map(|cells| self.row(cells, &widths));
        let head = rows.next().unwrap_or_default();
        head.into_iter().chain([Line::new(dim(), &rule)]).chain(rows.flatten()).collect()
    }

    fn row(&self, cells: &[Line], widths: &[usize]) -> Vec<Line> {
        let none = Line::default();
        let folded = cells.iter().zip(widths).map(|(cell, &width)| cell.wrapped(&none, &none, width, Break::AtSpaces));
        let folded = Vec::from_iter(folded);
        let row = |number: usize| {
            let (mut row, mut owed) = (Line::default(), 0);
            for ((cell, width), alignment) in folded.iter().zip(widths).zip(&self.alignments) {
                let text = cell.get(number).unwrap_or(&none);
                let spare = width.saturating_sub(text.width());
                let before = match alignment {
                    Alignment::Right => spare,
                    Alignment::Center => spare / 2,
                    Alignment::Left | Alignment::None => 0,
                };
                row = row.then(&Line::spaces(owed + before)).then(text);
                owed = spare - before + GAP;
            }
            row
        };
        (0..folded.iter().map(Vec::len).max().unwrap_or(0)).map(row).collect()
    }

    fn records(&self, width: usize) -> Vec<Line> {
        let Some((head, body)) = self.cells.split_first() else { return Vec::new() };
        let fold = |line: &Line| line.wrapped(&Line::default(), &Line::spaces(GAP), width, Break::AtSpaces);
        if body.is_empty() {
            return head.iter().flat_map(fold).collect();
        }
        // Every record repeats the column headings, so long headings are clipped.
        let labels = Vec::from_iter(head.iter().map(|label| label.clipped(width).and(dim(), ": ")));
        let record = |cells: &Vec<Line>| {
            Vec::from_iter(labels.iter().zip(cells).flat_map(|(label, cell)| fold(&label.clone().then(cell))))
        };
        Vec::from_iter(body.iter().map(record)).join(&Line::default())
    }
}
