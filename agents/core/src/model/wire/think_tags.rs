//! Extracts reasoning that a model writes between tags at the start of its text. That happens when the server does not
//! separate reasoning from the answer.

use std::mem;

use crate::model::StreamEvent;

const TAGS: &[(&str, &str)] = &[
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<seed:think>", "</seed:think>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
];
/// Text that begins with more space than this is not held back any longer.
const MOST_SPACE: usize = 64;

#[derive(Default)]
pub(super) struct Splitter {
    stage: Stage,
    /// Text that is held back because it may be the first part of a tag.
    held: String,
}

#[derive(Clone, Copy, Default)]
enum Stage {
    #[default]
    Front,
    Reasoning {
        closing_tag: &'static str,
    },
    AfterReasoning,
    Text,
}

impl Splitter {
    /// Adds streamed text, and returns the pieces that are now known to be reasoning or text. Some may be empty.
    pub fn add(&mut self, more: &str) -> Vec<StreamEvent> {
        let text = mem::take(&mut self.held) + more;
        match self.stage {
            Stage::Text => vec![StreamEvent::Text(text)],
            Stage::Front => {
                let front = text.trim_start();
                if let Some((rest, closing_tag)) = TAGS.iter().find_map(|tag| Some((front.strip_prefix(tag.0)?, tag.1)))
                {
                    return self.go_on(Stage::Reasoning { closing_tag }, rest);
                }
                if text.len() > MOST_SPACE || !TAGS.iter().any(|tag| tag.0.starts_with(front)) {
                    return self.go_on(Stage::Text, &text);
                }
                self.held = text;
                Vec::new()
            }
            Stage::Reasoning { closing_tag } => {
                if let Some((reasoning, rest)) = text.split_once(closing_tag) {
                    let reasoning = StreamEvent::Reasoning(reasoning.to_owned());
                    return [reasoning].into_iter().chain(self.go_on(Stage::AfterReasoning, rest)).collect();
                }
                let mut starts = text.char_indices().rev().take(closing_tag.len()).map(|(start, _)| start);
                let tag_start = starts.find(|&start| closing_tag.starts_with(&text[start..]));
                let (sure, held) = text.split_at(tag_start.unwrap_or(text.len()));
                self.held = held.to_owned();
                vec![StreamEvent::Reasoning(sure.to_owned())]
            }
            Stage::AfterReasoning if text.trim_start().is_empty() => Vec::new(),
            Stage::AfterReasoning => self.go_on(Stage::Text, text.trim_start()),
        }
    }

    /// Releases the text that is held back. From then on, an opening tag is ordinary text.
    pub fn settle(&mut self) -> Vec<StreamEvent> {
        match self.stage {
            Stage::Front => self.go_on(Stage::Text, ""),
            Stage::Reasoning { .. } => vec![StreamEvent::Reasoning(mem::take(&mut self.held))],
            _ => Vec::new(),
        }
    }

    fn go_on(&mut self, stage: Stage, text: &str) -> Vec<StreamEvent> {
        self.stage = stage;
        self.add(text)
    }
}

/// Splits `text` into reasoning and answer if it has only the closing tag. That happens when the server's own template
/// ends with `<think>`.
pub(super) fn split_unopened(text: &str) -> Option<(&str, &str)> {
    let (reasoning, answer) = text.split_once("\n</think>\n")?;
    // An answer that merely mentions the closing tag has the opening tag too, or has it in a code block.
    (!reasoning.contains("<think>") && reasoning.matches("```").count() % 2 == 0)
        .then(|| (reasoning, answer.trim_start()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_tags_at_the_front_hold_reasoning_wherever_the_stream_is_cut() {
        for (text, reasoning, answer) in [
            ("\n<think>a < b</think>\n\nYes </think>", "a < b", "Yes </think>"),
            ("◁think▷é◁◁/think▷Oui", "é◁", "Oui"),
            ("[THINK]never closed [/TH", "never closed [/TH", ""),
            ("Use <think>x</think>", "", "Use <think>x</think>"),
            (" <thin", "", " <thin"),
            ("<th>Name</th>", "", "<th>Name</th>"),
        ] {
            for size in 1..=text.len() {
                let (mut splitter, mut got) = (Splitter::default(), [String::new(), String::new()]);
                let letters = Vec::from_iter(text.chars());
                let mut pieces =
                    Vec::from_iter(letters.chunks(size).flat_map(|it| splitter.add(&String::from_iter(it))));
                pieces.extend(splitter.settle());
                for piece in pieces {
                    match piece {
                        StreamEvent::Reasoning(more) => got[0] += &more,
                        StreamEvent::Text(more) => got[1] += &more,
                    }
                }
                assert_eq!(got, [reasoning, answer], "in pieces of {size}");
            }
        }
    }

    #[test]
    fn a_closing_tag_on_a_line_of_its_own_ends_reasoning_that_the_template_opened() {
        assert_eq!(split_unopened("Hm.\n</think>\n\nYes"), Some(("Hm.", "Yes")));
        assert_eq!(["So:\n```\n</think>\n```", "It ends in </think>\n"].map(split_unopened), [None, None]);
    }
}
