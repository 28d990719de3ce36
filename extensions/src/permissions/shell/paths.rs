//! Finding the paths that a line may name.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::folders::{Folders, with_home};
use super::glob::{Globber, alternatives};
use super::limits::{DEEPEST, MOST_PATHS, MOST_QUOTED_BYTES};
use super::mentions::{self, Mention};
use super::operands::{self, Reach};
use super::options::base_name;
use super::programs::Role;
use super::syntax::{Clarity, Command, Opening, Script, Word};
use super::tokens::is_of_operator;

/// The longest path that a system accepts, in bytes.
const LONGEST_PATH: usize = 4096;

/// A path that a word or a redirection of a line may name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct NamedPath {
    /// It is absolute, but its links and `..` are not resolved.
    pub path: PathBuf,
    /// Whether the line may change what is there. It may always read it.
    pub may_write: bool,
    /// Whether the shell itself opens the path.
    pub is_redirection: bool,
}

pub struct Paths {
    pub named: BTreeSet<NamedPath>,
    /// Those that are changed or copied with what is in them.
    pub trees: BTreeSet<(NamedPath, Reach)>,
    /// Whether the search kept within its limits.
    pub is_complete: bool,
}

#[derive(Clone, Copy)]
struct Use {
    may_write: bool,
    is_redirection: bool,
    tree: Option<Reach>,
}

impl Use {
    const READ: Self = Self { may_write: false, is_redirection: false, tree: None };
    const WRITE: Self = Self { may_write: true, ..Self::READ };
}

pub fn find(line: &str, script: &Script, cwd: &Path) -> Paths {
    let paths = Paths { named: BTreeSet::new(), trees: BTreeSet::new(), is_complete: true };
    let mut finder = Finder { paths, globber: Globber::for_line(line), depth: 0, quoted_bytes: 0, strings: None };
    finder.script(line, script, Folders::new(cwd));
    finder.paths
}

struct Finder {
    paths: Paths,
    globber: Globber,
    /// How many quoted scripts enclose the current one.
    depth: usize,
    quoted_bytes: usize,
    /// Within a script in another language, the texts between its quotes.
    strings: Option<HashSet<String>>,
}

impl Finder {
    fn script(&mut self, text: &str, script: &Script, mut folders: Folders) {
        for (command, mention) in script.commands.iter().zip(mentions::find(script, text)) {
            if !self.paths.is_complete {
                return;
            }
            folders.reach(command);
            self.redirections(command, &folders);
            let mut of_arguments = folders.clone();
            // `-C` is how git, make, tar and env are told to work elsewhere.
            for pair in command.words.windows(2).filter(|pair| pair[0].text == "-C") {
                of_arguments.may_enter(&pair[1].text);
            }
            self.arguments(text, command, mention.as_ref(), &of_arguments);
            folders.follow(command);
            self.paths.is_complete &= folders.are_known() && of_arguments.are_known();
        }
        self.paths.is_complete &= script.clarity != Clarity::Unread;
    }

    fn redirections(&mut self, command: &Command, folders: &Folders) {
        for redirection in &command.redirections {
            if matches!(redirection.kind, Opening::Read | Opening::Write) {
                let how = Use { may_write: redirection.kind == Opening::Write, is_redirection: true, tree: None };
                self.path(&redirection.word.text, redirection.word.has_wildcard, how, folders);
            }
        }
    }

    fn arguments(&mut self, text: &str, command: &Command, mention: Option<&Mention>, folders: &Folders) {
        let alone = mentions::taken_alone(command);
        let (known, texts) = (mention.or(alone.as_ref()), command.texts());
        if let Some(trees) = operands::trees(&texts, known.map(|it| it.program)) {
            let how = Use { may_write: !trees.only_copies, is_redirection: false, tree: Some(trees.reach) };
            for word in trees.positions.iter().map(|position| &command.words[*position]) {
                self.path(&word.text, word.has_wildcard, how, folders);
            }
            if trees.positions.is_empty() && matches!(trees.reach, Reach::Untracked | Reach::UntrackedOrIgnored) {
                self.path(".", false, how, folders);
            }
        }
        let is_code = operands::takes_other_language(command);
        let Some(known) = known else {
            for (word, role) in command.words.iter().zip(operands::roles(&texts, self.depth > 0)) {
                // A script such as `x = item.key` is not also the name of a file.
                let is_script = may_be_script(&word.text);
                match role {
                    Role::Prose => {}
                    _ if is_script && is_code && !word.text.contains('/') && !exists(&word.text, folders) => {}
                    Role::Read => self.word(word, Use::READ, folders),
                    Role::Written => self.word(word, Use::WRITE, folders),
                }
                if is_script {
                    self.inner_script(text, word, is_code, folders);
                }
            }
            for word in command.inputs() {
                self.inner_script(text, word, is_code, folders);
            }
            return;
        };

        let program = base_name(&command.words[known.program].text);
        let is_search = !["echo", "printf"].contains(&program);
        for (word, role) in known.arguments(command) {
            match role {
                Role::Written => self.word(word, Use::WRITE, folders),
                Role::Read => self.word(word, Use::READ, folders),
                // What `echo` prints may become the argument of any command.
                Role::Prose if mention.is_none() && !is_search => {
                    self.word(word, Use::WRITE, folders);
                    self.inner_script(text, word, is_code, folders);
                }
                // A glob in place of a pattern can stand for the pattern and for files.
                Role::Prose if word.has_wildcard && is_search => self.word(word, Use::READ, folders),
                Role::Prose => {}
            }
        }
        for word in command.inputs() {
            if mention.is_none() {
                self.inner_script(text, word, is_code, folders);
            } else if program == "git" && texts.contains(&"apply") {
                self.patch(&word.text, folders);
            }
        }
        if let ("cp" | "mv" | "ln", [_, sources @ .., target]) = (program, &command.words[known.program..]) {
            for source in sources.iter().filter(|source| !source.text.starts_with('-')) {
                self.path(&format!("{}/{}", target.text, base_name(&source.text)), false, Use::WRITE, folders);
            }
        }
    }

    fn inner_script(&mut self, outer: &str, word: &Word, is_code: bool, folders: &Folders) {
        let text = word.text.as_str();
        if !may_be_script(text) || text == outer {
            return self.word(word, Use::WRITE, folders);
        }
        self.quoted_bytes += text.len();
        if self.depth == DEEPEST || self.quoted_bytes > MOST_QUOTED_BYTES {
            self.paths.is_complete = false;
            return;
        }
        self.patch(text, folders);
        let begins_code = is_code && self.strings.is_none();
        if begins_code {
            self.strings = Some(text.split(['\'', '"', '`']).map(str::to_owned).collect());
        }
        self.depth += 1;
        self.script(text, &Script::parse(text), folders.of_inner_script());
        self.depth -= 1;
        if begins_code {
            self.strings = None;
        }
    }

    /// Adds the files that `text` changes, if it is a patch.
    fn patch(&mut self, text: &str, folders: &Folders) {
        for line in text.lines().filter_map(|line| line.strip_prefix("--- a/").or(line.strip_prefix("+++ b/"))) {
            self.path(line.split('\t').next().unwrap_or(line), false, Use::WRITE, folders);
        }
    }

    /// Whether `text` is an expression of another language, such as `item.key`, and no file's name.
    fn is_expression(&self, text: &str, folders: &Folders) -> bool {
        let is_unquoted = self.strings.as_ref().is_some_and(|strings| !strings.contains(text));
        is_unquoted && text.contains('.') && !text.contains('/') && !exists(text, folders)
    }

    /// Adds the word, and each part of it that may be a path, as in `--file=a`, `-fa`, `@a` and `HEAD:a`.
    fn word(&mut self, word: &Word, how: Use, folders: &Folders) {
        let text = word.text.as_str();
        if !text.starts_with('-') {
            self.path(text, word.has_wildcard, how, folders);
        } else if let Some(value) = text.get(2..).filter(|_| !text.starts_with("--")) {
            self.path(value, word.has_wildcard, how, folders);
        }
        let is_boundary = |c: char| "=:@,[]{}".contains(c);
        let is_expanded = word.has_wildcard && self.depth == 0 && !text.contains(['=', ':']);
        if !text.contains(is_boundary) || is_expanded || text.contains(char::is_whitespace) {
            return;
        }
        let address = text.split_once("://").filter(|(scheme, _)| !scheme.ends_with("file"));
        let local = address.map_or(text, |(scheme, _)| scheme);
        for part in local.split(is_boundary).filter(|part| !part.starts_with('-')) {
            self.path(part, word.has_wildcard, how, folders);
        }
        // git reads `REVISION:PATH` from the top of the repository.
        if let Some((_, path)) = local.rsplit_once(':').filter(|(_, path)| !path.is_empty())
            && !self.is_expression(path, folders)
        {
            for folder in folders.here() {
                if let Some(top) = folder.ancestors().find(|folder| folder.join(".git").exists()) {
                    self.add(top.join(path), how);
                }
            }
        }
    }

    fn path(&mut self, text: &str, has_wildcard: bool, how: Use, folders: &Folders) {
        if text.is_empty() || text.len() > LONGEST_PATH {
            return;
        }
        let is_expression = self.is_expression(text, folders);
        let spellings = if has_wildcard { alternatives(text) } else { Some(vec![text.to_owned()]) };
        // A quoted text with many braces is far more likely to be data than a script.
        self.paths.is_complete &= spellings.is_some() || self.depth > 0;
        for spelling in spellings.unwrap_or_default().iter().filter(|spelling| !spelling.is_empty()) {
            let mut path = with_home(spelling);
            // An unknown folder, as in `$(pwd)/a`, is most often the current one.
            if path.to_string_lossy().starts_with('$') && spelling.contains('/') {
                path = path.iter().skip(1).collect();
            }
            for folder in folders.here() {
                if !is_expression || spelling != text {
                    self.add(folder.join(&path), how);
                }
                if has_wildcard {
                    let expanded = self.globber.expand(folder, &path);
                    self.paths.is_complete &= expanded.is_some();
                    for path in expanded.into_iter().flatten().filter(|path| !is_expression || path.exists()) {
                        self.add(path, how);
                    }
                }
            }
        }
    }

    fn add(&mut self, path: PathBuf, Use { may_write, is_redirection, tree }: Use) {
        let named = NamedPath { path, may_write, is_redirection };
        if self.paths.named.len().max(self.paths.trees.len()) == MOST_PATHS {
            self.paths.is_complete = false;
        } else if let Some(reach) = tree {
            self.paths.trees.insert((named, reach));
        } else {
            self.paths.named.insert(named);
        }
    }
}

fn may_be_script(text: &str) -> bool {
    text.contains(|c: char| c.is_whitespace() || is_of_operator(c) || "'\"\\".contains(c))
}

fn exists(name: &str, folders: &Folders) -> bool {
    folders.here().iter().any(|folder| folder.join(name).symlink_metadata().is_ok())
}
