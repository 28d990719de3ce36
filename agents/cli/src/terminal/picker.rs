//! Choosing one of a few rows, with the arrow keys or by its number.

use std::io;

use crate::terminal::keyboard::{self, CTRL_D, ESCAPE, Mode, rest_of_code};
use crate::terminal::line::{Line, accent, bold, dim, paragraphs, plain};
use crate::terminal::screen::{self, Hold};
use crate::terminal::{is_dumb, question, typing};

const MOST_SHOWN: usize = 10;

#[derive(Clone, Copy, PartialEq)]
pub enum OnEsc {
    Leave,
    /// For a question that is part of the agent's work, which would go on if the user only left.
    Stop,
}

/// Returns the index of the user's choice, or `None` if they leave without choosing.
pub async fn pick(title: &str, choices: &[String], on_esc: OnEsc) -> io::Result<Option<usize>> {
    let index_of = |number: &str| number.parse::<usize>().ok()?.checked_sub(1).filter(|&index| index < choices.len());
    let heading = paragraphs(&Line::default(), bold(), title, screen::width());
    let row = |index: usize, is_selected| {
        let (mark, style) = if is_selected { ('❯', accent().bold()) } else { (' ', plain()) };
        Line::new(style, &format!("{mark} {}. {}", index + 1, choices[index]))
    };
    if is_dumb() {
        let rows = heading.into_iter().chain((0..choices.len()).map(|index| row(index, false)));
        return Ok(index_of(&question::ask(rows.collect(), &Line::new(plain(), "Number: ")).await?));
    }

    let (hold, _mode) = (Hold::new(), Mode::keys()?);
    typing::let_finish().await;
    let (mut selected, mut number) = (Some(0_usize), String::new());
    loop {
        let first = (selected.unwrap_or(0) + 1).saturating_sub(MOST_SHOWN);
        let rows = (first..choices.len()).take(MOST_SHOWN).map(|index| row(index, selected == Some(index)));
        let ways_out = if on_esc == OnEsc::Stop { "q skips, Esc stops" } else { "Esc leaves" };
        let keys = Line::new(dim(), &format!("↑↓ or a number, then Enter; {ways_out}"));
        hold.update(Vec::new(), heading.iter().cloned().chain(rows).chain([keys]).collect());

        match keyboard::byte().await {
            Some(b'\n' | b'\r') => return Ok(selected),
            None | Some(CTRL_D | b'q') => return Ok(None),
            Some(digit @ b'0'..=b'9') => {
                number.push(digit.into());
                if index_of(&number).is_none() {
                    number = char::from(digit).into();
                }
                selected = index_of(&number);
            }
            Some(ESCAPE) => {
                let step = match rest_of_code().await {
                    None if on_esc == OnEsc::Stop => return keyboard::stop_work().await,
                    None => return Ok(None),
                    Some(b'A') => choices.len() - 1,
                    Some(b'B') => 1,
                    Some(_) => 0,
                };
                selected = Some(selected.map_or(0, |index| (index + step) % choices.len()));
                number.clear();
            }
            Some(_) => {}
        }
    }
}
