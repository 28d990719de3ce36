//! Asking for a line at the terminal.

use std::io;

use super::keyboard::{CTRL_D, ESCAPE, Mode, byte, edit, is_idle, rest_of_code, stop_work};
use super::line::{Break, Line, dim, plain};
use super::screen::{self, Hold};
use super::{is_dumb, typing};

/// Shows `rows` and `prompt`, and returns the line that is typed after that, trimmed. Esc stops the work that asks.
pub async fn ask(mut rows: Vec<Line>, prompt: &Line) -> io::Result<String> {
    let mut hold = Hold::new();
    let _keys = Mode::keys()?;
    let early = typing::let_finish().await;
    if !early.is_empty() {
        rows.insert(0, Line::new(dim(), &format!("  Typed ahead, and not used: {early}")).clipped(screen::width()));
    }
    hold.update(rows, Vec::new());
    if is_dumb() {
        // Such a terminal cannot be redrawn, so it echoes and edits the line itself.
        let _lines = Mode::lines()?;
        hold.prompt(prompt);
        let answer = read_answer(|_| {}).await;
        hold.row_ended();
        return Ok(answer.trim().to_owned());
    }
    let rows_with = |typed: &str| {
        prompt.clone().and(plain(), typed).wrapped(&Line::default(), &Line::spaces(2), screen::width(), Break::Anywhere)
    };
    let answer = read_answer(|typed| hold.update(Vec::new(), rows_with(typed))).await;
    hold.update(rows_with(&answer), Vec::new());
    Ok(answer.trim().to_owned())
}

/// Reads keys up to Enter, and calls `show` with the line so far. At the end of input the answer is empty.
async fn read_answer(show: impl Fn(&str)) -> String {
    let mut line = Vec::new();
    loop {
        // Drawing a paste once, and not for each byte, keeps the time linear.
        if is_idle() {
            show(&String::from_utf8_lossy(&line));
        }
        match byte().await {
            Some(b'\n' | b'\r') => return String::from_utf8_lossy(&line).into_owned(),
            Some(CTRL_D) if line.is_empty() => return String::new(),
            Some(ESCAPE) => {
                if rest_of_code().await.is_none() {
                    return stop_work().await;
                }
            }
            Some(key) => edit(&mut line, key),
            None => return String::new(),
        }
    }
}
