//! What ask and deny rules are compared with. It is gathered once for a line, however many rules there are.

use std::ops::Range;

use super::git::Git;
use super::mentions::{self, Mention};
use super::options::base_name;
use super::programs::Role;
use super::spellings;
use super::syntax::{Command, Joint, Opening, Script, Word};
use super::tokens::{add_possible_words, add_word, words_and_operators};

/// Programs whose first argument is a subcommand of their own, and never another program.
const WITH_SUBCOMMANDS: &[&str] = &[
    "apt",
    "aws",
    "brew",
    "cargo",
    "conda",
    "docker",
    "dotnet",
    "gh",
    "git",
    "go",
    "helm",
    "kubectl",
    "make",
    "npm",
    "pip",
    "podman",
    "ruff",
    "terraform",
    "uv",
];
/// The same holds for the word after these.
const WITH_ACTIONS: &[[&str; 2]] = &[
    ["aws", "s3"],
    ["cargo", "test"],
    ["docker", "compose"],
    ["docker", "container"],
    ["docker", "image"],
    ["docker", "network"],
    ["docker", "volume"],
    ["git", "remote"],
    ["npm", "run"],
];

#[derive(Default)]
pub struct Evidence {
    pub runnable: Vec<Runnable>,
    pub inert: Vec<Inert>,
    /// The files of the redirections.
    pub redirected: Vec<String>,
    /// The line's words and operators, without the text that it only mentions.
    pub outline: Vec<String>,
}

/// Text in which a command may begin at any word.
#[derive(Default)]
pub struct Runnable {
    pub tokens: Vec<String>,
    /// The tokens that are known to be no program, such as the second of `docker rm`.
    pub subcommands: Range<usize>,
}

/// A command that runs nothing but its own program.
pub struct Inert {
    /// The words, from the program on.
    pub words: Vec<String>,
    /// The same without messages and search patterns.
    pub without_prose: Vec<String>,
    pub subcommand: Option<String>,
}

impl Evidence {
    pub fn gather(line: &str, script: &Script) -> Self {
        let mut evidence = Self::default();
        let mut prose = Vec::new();
        for (position, mention) in mentions::find(script, line).iter().enumerate() {
            let command = &script.commands[position];
            let files = command.redirections.iter().filter(|it| matches!(it.kind, Opening::Read | Opening::Write));
            evidence.redirected.extend(files.map(|it| it.word.text.clone()));
            let Some(mention) = mention else {
                let feeder = position.checked_sub(1).filter(|_| command.joint == Joint::Pipe);
                evidence.runnable.push(Runnable::of(command, feeder.map(|it| &script.commands[it]), line));
                continue;
            };
            evidence.inert.push(Inert::of(command, mention));
            if mention.program > 0 {
                evidence.runnable.push(Runnable::before_program(command, mention));
            }
            let arguments = mention.arguments(command).filter(|(_, role)| *role == Role::Prose).map(|(word, _)| word);
            prose.extend(arguments.chain(command.inputs()).filter(|word| !word.is_computed).map(|it| it.span.clone()));
        }
        if mentions::is_opaque(script) {
            let mut whole = Runnable::default();
            add_possible_words(line, &mut whole.tokens);
            whole.tokens = spellings::with_options(&whole.tokens);
            evidence.runnable.push(whole);
        }
        evidence.outline = words_and_operators(&without(line, prose));
        evidence
    }

    /// Every piece of text that a rule can match.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        let runnable = self.runnable.iter().flat_map(|it| &it.tokens);
        runnable
            .chain(self.inert.iter().flat_map(|it| &it.words))
            .chain(&self.redirected)
            .chain(&self.outline)
            .map(String::as_str)
    }
}

impl Runnable {
    fn of(command: &Command, feeder: Option<&Command>, line: &str) -> Self {
        let texts = command.texts();
        let known_words = match texts[..] {
            [program, subcommand, ..] if WITH_ACTIONS.contains(&[program, subcommand]) => 3,
            [program, ..] if WITH_SUBCOMMANDS.contains(&program) => 2,
            _ => 0,
        };
        let is_name = |word: &&&str| word.chars().all(|c| c.is_ascii_alphanumeric());
        let subcommands = 1..texts.iter().take(known_words).take_while(is_name).count();

        let mut tokens = Vec::new();
        // `mkfs.ext4` is a kind of `mkfs`.
        let family = texts.first().filter(|program| !program.contains(['/', '='])).and_then(|it| it.split_once('.'));
        tokens.extend(family.map(|(family, _)| family.to_owned()));
        // What is echoed to xargs becomes its last arguments.
        let echoed = feeder.filter(|it| texts.contains(&"xargs") && matches!(it.texts()[..], ["echo" | "printf", ..]));
        for word in command.words.iter().chain(command.inputs()).chain(echoed.iter().flat_map(|it| &it.words)) {
            add_possible_words(&word.text, &mut tokens);
            if word.is_computed {
                add_possible_words(&line[word.span.clone()], &mut tokens);
            }
        }
        Self { tokens: spellings::with_options(&tokens), subcommands }
    }

    /// A rule may name what stands before the program, as `nohup *` does.
    fn before_program(command: &Command, mention: &Mention) -> Self {
        let tokens = command.words[..=mention.program].iter().map(|word| word.text.clone()).collect();
        Self { tokens, subcommands: 0..0 }
    }
}

impl Inert {
    fn of(command: &Command, mention: &Mention) -> Self {
        let texts = &command.texts()[mention.program..];
        let subcommand = match base_name(texts[0]) {
            "git" => Some(Git::read(texts).subcommand.to_owned()),
            "gh" => texts.get(1).map(|it| (*it).to_owned()),
            _ => None,
        };
        let mut words = vec![texts[0].to_owned()];
        let mut without_prose = words.clone();
        for (Word { text, is_computed, .. }, role) in mention.arguments(command) {
            add_word(text, &mut words);
            if role != Role::Prose || *is_computed {
                add_word(text, &mut without_prose);
            }
            if let Some(branch) = spellings::pushed_branch(text).filter(|_| subcommand.as_deref() == Some("push")) {
                words.push(branch.to_owned());
                without_prose.push(branch.to_owned());
            }
        }
        let name = subcommand.as_deref().unwrap_or(texts[0]);
        let options = spellings::of_options(name, &without_prose[1..]);
        for list in [&mut words, &mut without_prose] {
            let after = list.iter().position(|word| word == name).map_or(1, |position| position + 1);
            list.splice(after..after, options.iter().cloned());
        }
        Self { words, without_prose, subcommand }
    }
}

/// Puts a placeholder for each of the spans, which do not overlap.
fn without(line: &str, mut spans: Vec<Range<usize>>) -> String {
    spans.sort_by_key(|span| span.start);
    let mut kept = String::new();
    let mut end = 0;
    for span in spans {
        kept.extend([line.get(end..span.start).unwrap_or_default(), " … "]);
        end = span.end;
    }
    kept + &line[end..]
}
