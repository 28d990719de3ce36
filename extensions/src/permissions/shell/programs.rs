//! The programs that never run their arguments, and what they do with them. Any other program may run anything.

use super::git::{Git, Safety};
use super::operands::left_out;
use super::options::{has_any, letters, values_of};
use super::syntax::assignment;

const PRINTING: &[&str] =
    &[":", "basename", "dirname", "echo", "false", "man", "printf", "pwd", "sleep", "tr", "true", "type", "which"];
const READING: &[&str] = &[
    "[",
    "base64",
    "cat",
    "cd",
    "cmp",
    "column",
    "comm",
    "cut",
    "diff",
    "du",
    "file",
    "head",
    "ls",
    "md5sum",
    "nl",
    "od",
    "readlink",
    "realpath",
    "sha256sum",
    "sort",
    "stat",
    "strings",
    "tac",
    "tail",
    "test",
    "wc",
];
const WRITING: &[&str] = &["chmod", "ln", "mkdir", "mv", "rm", "rmdir", "tee", "touch", "uniq"];
const SEARCHING: &[&str] = &["egrep", "fgrep", "grep", "rg"];
/// Options that make a seemingly harmless program run another program or write a file.
const ESCAPES: &[(&str, &[&str])] = &[
    ("[", &["-v"]),
    ("fd", &["-x", "-X", "--exec", "--exec-batch"]),
    ("find", &["-exec", "-execdir", "-ok", "-okdir", "-delete", "-fls", "-fprint", "-fprint0", "-fprintf"]),
    ("man", &["-C", "-H", "-P", "--config-file", "--html", "--pager"]),
    ("rg", &["-z", "--pre", "--hostname-bin", "--search-zip"]),
    ("sort", &["-o", "--output", "--compress-program"]),
    (
        "tar",
        &[
            "-I",
            "-F",
            "--to-command",
            "--checkpoint-action",
            "--use-compress-program",
            "--info-script",
            "--rsh-command",
        ],
    ),
    ("test", &["-v"]),
];
/// The beginnings of the names of variables that cannot make a program run another.
const HARMLESS_VARIABLES: &[&str] = &["LANG", "LC_", "NO_COLOR", "TZ", "GIT_AUTHOR_", "GIT_COMMITTER_"];
pub const SHELLS: &[&str] = &[".", "ash", "bash", "csh", "dash", "fish", "ksh", "sh", "source", "tcsh", "zsh"];

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// A message or a search pattern, which names no file.
    Prose,
    Read,
    Written,
}

/// Returns how many leading words only time the command or change its priority, as `timeout 5` and `nice` do.
pub fn timing_words(words: &[&str]) -> usize {
    let is_duration = |word: &str| word.trim_end_matches(['s', 'm', 'h']).parse::<f64>().is_ok();
    let mut count = 0;
    loop {
        count += match words[count..] {
            ["timeout", duration, _, ..] if is_duration(duration) => 2,
            ["time" | "nice" | "nohup", next, ..] if !next.starts_with('-') => 1,
            _ => return count,
        };
    }
}

/// The position of the program among a command's words, after what does not change its behaviour.
pub fn position_of_program(words: &[&str]) -> usize {
    let is_harmless = |word: &&&str| {
        assignment(word).is_some_and(|(name, _)| HARMLESS_VARIABLES.iter().any(|start| name.starts_with(start)))
    };
    let assignments = words.iter().take_while(is_harmless).count();
    assignments + timing_words(&words[assignments..])
}

pub fn has_escape(program: &str, arguments: &[&str]) -> bool {
    match program {
        "printf" => arguments.first().is_some_and(|first| first.starts_with("-v")),
        _ => ESCAPES.iter().any(|(name, options)| *name == program && has_any(arguments, options)),
    }
}

/// The role of each argument, or `None` if the program may run one. `words` begins with the program.
pub fn roles(words: &[&str]) -> Option<Vec<Role>> {
    let (program, arguments) = words.split_first()?;
    let program = ["/usr/bin/", "/bin/"].iter().find_map(|folder| program.strip_prefix(folder)).unwrap_or(program);
    let all = |role| vec![role; arguments.len()];
    match program {
        _ if has_escape(program, arguments) => None,
        "command" if matches!(arguments, ["-v" | "-V", ..]) => Some(all(Role::Prose)),
        "cp" => Some(of_copy(arguments)),
        "find" => Some(of_find(words)),
        "jq" => Some(of_jq(arguments)),
        "gh" => of_github(arguments),
        "git" => of_git(words),
        "sed" => of_sed(arguments),
        _ if SEARCHING.contains(&program) => Some(of_search(arguments)),
        _ if PRINTING.contains(&program) => Some(all(Role::Prose)),
        _ if READING.contains(&program) => Some(all(Role::Read)),
        _ if WRITING.contains(&program) => Some(all(Role::Written)),
        _ => None,
    }
}

/// Whether a script of sed is like `1,20p`.
pub fn only_prints_lines(script: &str) -> bool {
    script.strip_suffix('p').is_some_and(|lines| lines.chars().all(|c| c.is_ascii_digit() || ",$".contains(c)))
}

fn with_prose(arguments: &[&str], role: Role, options: &[&str]) -> Vec<Role> {
    let mut roles = vec![role; arguments.len()];
    for position in values_of(arguments, options) {
        roles[position] = Role::Prose;
    }
    roles
}

fn of_copy(arguments: &[&str]) -> Vec<Role> {
    // Through a link, a source can be changed later.
    let is_unusual =
        has_any(arguments, &["-t", "-l", "-s", "-S", "--target-directory", "--link", "--symbolic-link", "--suffix"]);
    let mut roles = vec![if is_unusual { Role::Written } else { Role::Read }; arguments.len()];
    if let Some(target) = arguments.iter().rposition(|argument| !argument.starts_with('-')) {
        roles[target] = Role::Written;
    }
    roles
}

fn of_find(words: &[&str]) -> Vec<Role> {
    let mut roles = vec![Role::Read; words.len() - 1];
    for position in left_out(words) {
        roles[position - 1] = Role::Prose;
    }
    roles
}

/// The filter, such as `.key`, names no file.
fn of_jq(arguments: &[&str]) -> Vec<Role> {
    let mut roles = vec![Role::Read; arguments.len()];
    let mut position = 0;
    while let Some(option) = arguments.get(position).filter(|argument| argument.starts_with('-')) {
        position += match *option {
            "--arg" | "--argjson" | "--rawfile" | "--slurpfile" => 3,
            "--indent" | "-L" => 2,
            _ => 1,
        };
    }
    if position < roles.len() && !has_any(arguments, &["-f", "--from-file", "--run-tests"]) {
        roles[position] = Role::Prose;
    }
    roles
}

fn of_search(arguments: &[&str]) -> Vec<Role> {
    const WITH_PROSE: &[&str] =
        &["-e", "--regexp", "--exclude", "--exclude-dir", "-A", "-B", "-C", "-m", "-t", "--type"];
    let mut roles = with_prose(arguments, Role::Read, WITH_PROSE);
    if !has_any(arguments, &["-e", "-f", "--regexp", "--file", "--files"]) {
        let filters = values_of(arguments, &["-g", "--glob", "--include"]);
        let is_pattern = |position: &usize| {
            let follows_dashes = *position > 0 && arguments[position - 1] == "--";
            let is_operand = follows_dashes || !arguments[*position].starts_with('-');
            is_operand && roles[*position] == Role::Read && filters.binary_search(position).is_err()
        };
        if let Some(pattern) = (0..arguments.len()).find(is_pattern) {
            roles[pattern] = Role::Prose;
        }
    }
    roles
}

fn of_sed(arguments: &[&str]) -> Option<Vec<Role>> {
    let is_known = |option: &&str| letters(option).is_some_and(|all| all.chars().all(|c| "nEri".contains(c)));
    let options = arguments.iter().take_while(|argument| is_known(argument)).count();
    let (script, files) = arguments[options..].split_first()?;
    let delimiter = script.chars().nth(1).filter(|c| "|#,@".contains(*c)).unwrap_or('/');
    let only_replaces = match script.split(delimiter).collect::<Vec<_>>()[..] {
        ["s", _, _, flags] => !script.contains('\n') && flags.chars().all(|c| "gIp".contains(c)),
        _ => false,
    };
    if !(only_replaces || only_prints_lines(script)) || files.iter().any(|file| file.starts_with('-')) {
        return None;
    }
    let mut roles = vec![Role::Prose; options + 1];
    roles.resize(arguments.len(), if has_any(&arguments[..options], &["-i"]) { Role::Written } else { Role::Read });
    Some(roles)
}

fn of_git(words: &[&str]) -> Option<Vec<Role>> {
    let git = Git::read(words);
    if git.safety != Safety::Safe {
        return None;
    }
    let arguments = words.get(git.position + 1..).unwrap_or_default();
    let role = if git.only_reads() { Role::Read } else { Role::Written };
    let of_arguments = match git.subcommand {
        "grep" => of_search(arguments),
        "commit" | "merge" | "notes" | "stash" | "tag" => {
            with_prose(arguments, role, &["-m", "-am", "-sm", "-qm", "-qam", "--message"])
        }
        "log" | "rev-list" | "shortlog" | "show" => with_prose(arguments, role, &["-S", "-G", "--grep", "--author"]),
        _ => vec![role; arguments.len()],
    };
    let mut roles = vec![Role::Read; words.len() - 1 - arguments.len()];
    roles.extend(of_arguments);
    Some(roles)
}

fn of_github(arguments: &[&str]) -> Option<Vec<Role>> {
    const WITH_PROSE: &[&str] =
        &["-b", "--body", "-t", "--title", "-n", "--notes", "-S", "--search", "--comment", "--subject"];
    let is_known = matches!(
        arguments,
        ["search", ..]
            | [
                "pr" | "issue" | "release",
                "close" | "comment" | "create" | "edit" | "list" | "merge" | "review" | "view",
                ..
            ]
    );
    is_known.then(|| with_prose(arguments, Role::Read, WITH_PROSE))
}

/// How many leading words name a build tool and its task, as all of `npm run build` do. None of them is a path.
pub fn task_words(words: &[&str]) -> usize {
    const WITH_A_TASK: &str = "astro bazel bun cargo deno docker dotnet flutter go hugo mkdocs next ng npm nuxt pnpm \
        podman poetry swift turbo uv vite yarn zig";
    const WITH_MANY_TASKS: &str = "./gradlew ./mvnw gradle just make mvn rake";
    let is_among = |names: &str, word: &str| names.split_whitespace().any(|name| name == word);
    let is_a_name = |word: &str| {
        word.starts_with(char::is_alphabetic) && word.chars().all(|c| c.is_alphanumeric() || "-_:".contains(c))
    };
    let start = timing_words(words);
    let start = start + usize::from(words.get(start) == Some(&"npx"));
    let Some((program, rest)) = words[start..].split_first() else { return 0 };
    let most = match rest.first() {
        _ if is_among(WITH_MANY_TASKS, program) => rest.len(),
        _ if !is_among(WITH_A_TASK, program) => return 0,
        Some(&"run" | &"compose" | &"task") => 2,
        _ => 1,
    };
    start + 1 + rest.iter().take(most).take_while(|word| is_a_name(word)).count()
}
