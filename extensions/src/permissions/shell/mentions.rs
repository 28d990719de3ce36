//! Telling the commands that only mention their arguments from those whose text may get run.

use super::options::base_name;
use super::programs::{self, Role, SHELLS};
use super::syntax::{Clarity, Command, Joint, Opening, Output, Script, Word, assignment};

/// Commands that change what other commands mean, or where they print.
const REDEFINING: &[&str] = &["alias", "coproc", "enable", "eval", "exec", "function", "hash", "trap"];
/// The endings of files that no program runs unless it is told to.
const DOCUMENTS: &[&str] = &[".md", ".txt", ".log", "ignore"];
/// Parts of the paths of files that git runs unasked.
const RUN_BY_GIT: &[&str] = &[".git/", "gitconfig", "hooks", ".husky"];

/// A command that runs none of its text, and passes it to nothing that may.
pub struct Mention {
    /// The position of the program among the words.
    pub program: usize,
    /// The role of each word after the program.
    pub roles: Vec<Role>,
}

impl Mention {
    pub fn arguments<'a>(&self, command: &'a Command) -> impl Iterator<Item = (&'a Word, Role)> {
        command.words[self.program + 1..].iter().zip(self.roles.iter().copied())
    }
}

/// Returns what the command does with its arguments, if it runs none, wherever its output goes.
pub fn taken_alone(command: &Command) -> Option<Mention> {
    let words = command.texts();
    let program = programs::position_of_program(&words);
    Some(Mention { program, roles: programs::roles(&words[program..])? })
}

/// Whether any text of the line may get run, by a route that cannot be followed.
pub fn is_opaque(script: &Script) -> bool {
    script.clarity >= Clarity::Doubtful || script.commands.iter().any(may_run_any_text)
}

/// Returns an entry for each command of the script.
pub fn find(script: &Script, line: &str) -> Vec<Option<Mention>> {
    let commands = &script.commands;
    if is_opaque(script) {
        return commands.iter().map(|_| None).collect();
    }
    let mut mentions = Vec::from_iter(commands.iter().map(taken_alone));
    let mut may_run = Vec::from_iter(commands.iter().zip(&mentions).map(|(command, mention)| {
        mention.is_none() && (!command.words.is_empty() || command.inputs().next().is_some())
    }));
    let runners = Vec::from_iter(commands.iter().zip(&may_run).filter(|(_, may_run)| **may_run).map(|(it, _)| it));
    let files = FileUse::of(&runners, line);
    let substitutes_prose = Vec::from_iter(commands.iter().zip(&mentions).map(|(command, mention)| {
        let is_fine = |(word, role): (&Word, Role)| role == Role::Prose || !word.has_substitution;
        mention.as_ref().is_some_and(|mention| mention.arguments(command).all(is_fine))
            && command.redirections.iter().all(|it| it.kind == Opening::Text || !it.word.has_substitution)
    }));

    let mut feeders = vec![Vec::new(); commands.len()];
    for (position, command) in commands.iter().enumerate() {
        may_run[position] |= files.may_run_what_it_writes(command, mentions[position].as_ref());
        match command.output {
            Output::Shown => {}
            Output::Passed(reader) => feeders[reader].push(position),
            Output::Substituted(owner) if substitutes_prose[owner] => feeders[owner].push(position),
            Output::Substituted(_) | Output::Unknown => may_run[position] = true,
        }
    }
    let mut waiting = Vec::from_iter((0..commands.len()).filter(|position| may_run[*position]));
    while let Some(position) = waiting.pop() {
        mentions[position] = None;
        waiting.append(&mut feeders[position]);
    }
    // git keeps messages, so one of its commands can hand on what an earlier one was given.
    let is_git =
        |command: &Command| taken_alone(command).is_some_and(|it| base_name(&command.words[it.program].text) == "git");
    let runs_gits_output =
        commands.iter().zip(&mentions).any(|(command, mention)| mention.is_none() && is_git(command));
    if runs_gits_output || (files.has_runner && line.contains(".git/")) {
        mentions.fill_with(|| None);
    }
    mentions
}

fn may_run_any_text(command: &Command) -> bool {
    let sets_path = command.words.iter().any(|word| assignment(&word.text).is_some_and(|(name, _)| name == "PATH"));
    let mut words = command.words.iter().skip_while(|word| assignment(&word.text).is_some());
    let Some(program) = words.next() else { return sets_path };
    let is_shell = |word: &Word| word.text != "." && SHELLS.contains(&base_name(&word.text));
    let pipes_to_shell =
        command.joint == Joint::Pipe && command.words.iter().any(is_shell) && taken_alone(command).is_none();
    let computes_script = SHELLS.contains(&base_name(&program.text)) && words.any(|word| word.is_computed);
    program.is_computed || REDEFINING.contains(&program.text.as_str()) || pipes_to_shell || computes_script
}

/// Which of the files that a line writes it may also run.
struct FileUse<'a> {
    line: &'a str,
    has_runner: bool,
    /// Whether a command that may run a file can reach one without naming it.
    reaches_any_file: bool,
}

impl<'a> FileUse<'a> {
    /// Beyond this many bytes, a line is not searched again for each file that it writes.
    const LONGEST_SEARCHED: usize = 1 << 16;

    fn of(runners: &[&Command], line: &'a str) -> Self {
        let is_vague = |word: &Word| word.has_wildcard || word.is_computed || word.text.contains(['*', '?']);
        let is_fed = |runner: &&Command| runner.joint == Joint::Pipe || runner.words.iter().any(is_vague);
        let reaches_any_file = line.len() > Self::LONGEST_SEARCHED || runners.iter().any(is_fed);
        Self { line, has_runner: !runners.is_empty(), reaches_any_file }
    }

    fn may_run_what_it_writes(&self, command: &Command, mention: Option<&Mention>) -> bool {
        let is_redirected = command.redirections.iter().any(|redirection| match redirection.kind {
            Opening::Write => self.may_run(&redirection.word),
            Opening::Descriptor => self.has_runner && !["1", "2"].contains(&redirection.word.text.as_str()),
            Opening::Read | Opening::Text => false,
        });
        let Some(mention) = mention else { return is_redirected };
        let makes_files = ["cp", "ln", "mv", "sed", "tee"].contains(&base_name(&command.words[mention.program].text));
        let is_run =
            |(word, role): (&Word, Role)| role == Role::Written && !word.text.starts_with('-') && self.may_run(word);
        is_redirected || (makes_files && mention.arguments(command).any(is_run))
    }

    fn may_run(&self, file: &Word) -> bool {
        let path = file.text.as_str();
        let is_left_alone = || {
            let is_document = DOCUMENTS.iter().any(|ending| path.ends_with(ending));
            is_document && !self.reaches_any_file && self.line.matches(base_name(path)).count() == 1
        };
        RUN_BY_GIT.iter().any(|part| path.contains(part))
            || (self.has_runner && path != "/dev/null" && !is_left_alone())
    }
}
