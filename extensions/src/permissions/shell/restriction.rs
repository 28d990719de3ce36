//! Matching the pattern of an ask or a deny rule. Where a line is ambiguous, this errs towards a match.

use super::evidence::{Evidence, Inert, Runnable};
use super::options::{base_name, letters};
use super::pattern::Pattern;
use super::programs;
use super::tokens::is_operator;
use crate::permissions::wildcard::fits;

pub fn is_found(pattern: &Pattern, evidence: &Evidence) -> bool {
    if pattern.has_operator {
        return is_in_outline(&pattern.words, &evidence.outline);
    }
    let sought = Vec::from_iter(pattern.words.iter().map(String::as_str).filter(|word| *word != "*"));
    if pattern.words[0].starts_with('*') {
        let runnable = evidence.runnable.iter().map(|it| &it.tokens);
        let inert = evidence.inert.iter().map(|it| &it.without_prose);
        return sought.is_empty()
            || runnable
                .chain(inert)
                .chain([&evidence.redirected])
                .any(|tokens| are_in_order(&sought, tokens, is_any_word));
    }
    evidence.runnable.iter().any(|text| is_in_runnable(&sought, text))
        || evidence.inert.iter().any(|command| is_command(pattern, &sought, command))
}

fn is_in_runnable(sought: &[&str], text: &Runnable) -> bool {
    let is_start =
        |(position, token): &(usize, &String)| !text.subcommands.contains(position) && is_program(sought[0], token);
    match text.tokens.iter().enumerate().find(is_start) {
        Some((start, _)) => are_in_order(&sought[1..], &text.tokens[start + 1..], is_argument),
        None => spans_words(sought[0]) && are_in_order(sought, &text.tokens, is_any_word),
    }
}

fn is_command(pattern: &Pattern, sought: &[&str], command: &Inert) -> bool {
    if !is_program(sought[0], &command.words[0]) {
        let is_its_program = sought[0].split(['*', ' ']).next() == Some(base_name(&command.words[0]));
        return spans_words(sought[0])
            && (pattern.covers(&Vec::from_iter(command.words.iter().map(String::as_str)))
                || (is_its_program && are_in_order(sought, &command.without_prose, is_any_word)));
    }
    let Some(subcommand) = &command.subcommand else {
        return are_in_order(&sought[1..], &command.words[1..], is_argument);
    };
    // `git stash push` is no `git push`.
    let named = pattern.words.get(1).filter(|word| !word.starts_with(['-', '*']) && !spans_words(word));
    let is_named = named.is_none_or(|named| fits(named, subcommand));
    (is_named && are_in_order(&sought[1..], &command.without_prose[1..], is_argument))
        || pattern.covers(&Vec::from_iter(command.words.iter().map(String::as_str)))
}

fn are_in_order(sought: &[&str], mut tokens: &[String], is_match: fn(&str, &str) -> bool) -> bool {
    for word in sought {
        let whole = tokens.iter().position(|token| is_match(word, token));
        let Some(last) = whole.into_iter().chain(end_of_pieces(word, tokens)).min() else { return false };
        tokens = &tokens[last + 1..];
    }
    true
}

/// Whether a word of a rule can stand for several, as `a*b` and `"a b"` can.
fn spans_words(word: &str) -> bool {
    word.trim_matches('*').contains(['*', ' '])
}

/// Finds the pieces of such a word in separate tokens, and returns the position of the last.
fn end_of_pieces(word: &str, tokens: &[String]) -> Option<usize> {
    if !spans_words(word) {
        return None;
    }
    let spaced = word.replace('*', "* *");
    let mut rest = tokens.iter().enumerate();
    let mut last = None;
    for piece in spaced.split(' ').filter(|piece| !piece.trim_matches('*').is_empty()) {
        last = Some(rest.find(|(_, token)| fits(piece, token))?.0);
    }
    last
}

fn is_program(word: &str, token: &str) -> bool {
    let word = word.trim_start_matches("./");
    let tails = token.match_indices('/').map(|(slash, _)| &token[slash + 1..]);
    // Only as many trailing parts as the rule has can match it.
    let mut tails = tails.rev().take(word.matches('/').count() + 1);
    fits(word, token) || (!token.contains("://") && tails.any(|tail| fits(word, tail)))
}

fn is_argument(word: &str, token: &str) -> bool {
    let has_letters = |(wanted, given): (&str, &str)| wanted.chars().all(|letter| given.contains(letter));
    fits(word, token)
        || fits(without_dot_and_slash(word), without_dot_and_slash(token))
        || token.strip_prefix(word).is_some_and(|rest| rest.starts_with(['=', ':']))
        || letters(word).zip(letters(token)).is_some_and(has_letters)
}

fn is_any_word(word: &str, token: &str) -> bool {
    is_argument(word, token) || is_program(word, token)
}

/// `./build/` and `build` are one path. A pattern is left alone, since `./*` is narrower than `*`.
pub fn without_dot_and_slash(path: &str) -> &str {
    let short = path.trim_end_matches('/').trim_start_matches("./");
    if short.is_empty() || short.starts_with('*') { path } else { short }
}

/// Matches a pattern that has operators. Other text may lie between its parts, but not after an operator.
fn is_in_outline(sought: &[String], mut outline: &[String]) -> bool {
    let mut sought = sought.iter().map(String::as_str).peekable();
    while let Some(part) = sought.next() {
        let last = if part == "*" {
            continue;
        } else if !is_operator(part) {
            outline.iter().position(|token| is_any_word(part, token))
        } else if let Some(word) = sought.next_if(|next| !is_operator(next) && !next.starts_with('*')) {
            (0..outline.len())
                .filter(|position| is_same_operator(part, &outline[*position]))
                .find_map(|position| Some(position + 1 + operand(part, word, &outline[position + 1..])?))
        } else {
            outline.iter().position(|token| is_same_operator(part, token))
        };
        let Some(last) = last else { return false };
        outline = &outline[last + 1..];
    }
    true
}

fn is_same_operator(wanted: &str, token: &str) -> bool {
    token == wanted || (wanted.starts_with(['<', '>']) && token.starts_with(wanted)) || (wanted == "(" && token == "$(")
}

/// Finds `word` as the file or the program after an operator. `| sudo sh` is a `| sh`, but `| grep sh` is not.
fn operand(operator: &str, word: &str, after: &[String]) -> Option<usize> {
    let subshell = usize::from(after.first().is_some_and(|token| token == "("));
    let words = Vec::from_iter(after[subshell..].iter().map(String::as_str).take_while(|token| !is_operator(token)));
    let only_first = operator.starts_with(['<', '>']) || programs::roles(&words).is_some();
    let candidates = if only_first { words.get(..1)? } else { &words[..] };
    let is_meant = |token: &&str| is_any_word(word, token) || fits(word, base_name(token));
    Some(subshell + candidates.iter().position(is_meant)?)
}
