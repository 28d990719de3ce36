//! Finding the commands that a shell line runs, as far as its text shows.

use tree_sitter::{Node, Parser};

/// No command pattern allows a line longer than this, since nobody would write such a line by hand.
const LONGEST_PLAIN: usize = 10_000;
const LONGEST_PARSED: usize = 1 << 20;
/// How many levels of nested `sh -c` and `eval` are searched.
const DEEPEST: usize = 8;

/// Programs that run the rest of their arguments as a command.
const WRAPPERS: &[&str] = &[
    "builtin", "busybox", "chroot", "command", "doas", "env", "exec", "find", "flock", "ionice", "nice", "noglob",
    "nohup", "setsid", "stdbuf", "strace", "sudo", "time", "timeout", "watch", "xargs",
];
/// Programs that run an argument as a shell line.
const SHELLS: &[&str] = &["bash", "dash", "eval", "fish", "ksh", "sh", "su", "trap", "watch", "zsh"];
/// Options that make a seemingly harmless program run another program or write a file.
const ESCAPES: &[(&str, &[&str])] = &[
    ("find", &["-exec", "-execdir", "-ok", "-okdir", "-delete", "-fls", "-fprint", "-fprint0", "-fprintf"]),
    ("fd", &["-x", "-X", "--exec", "--exec-batch"]),
    (
        "git",
        &[
            "--upload-pack",
            "--receive-pack",
            "--exec",
            "--exec-path",
            "--config-env",
            "--output",
            "--ext-diff",
            "--open-files-in-pager",
            "-O",
        ],
    ),
    ("man", &["-H", "-P", "--html", "--pager"]),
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
];

pub type Words = Vec<String>;

/// Splits `line` into commands. Returns `None` unless the line holds only plain words and separators.
pub fn plain_commands(line: &str) -> Option<Vec<Words>> {
    // The parser treats some of these characters as whitespace, but bash does not.
    let is_doubtful = |c: char| (c.is_control() || c.is_whitespace()) && !matches!(c, ' ' | '\t' | '\n');
    if line.len() > LONGEST_PLAIN || line.contains(is_doubtful) || line.contains("\\\n") {
        return None;
    }
    let (tree, mut commands) = (parse(line).filter(|tree| !tree.root_node().has_error())?, Vec::new());
    let mut end = 0;
    for node in nodes(tree.root_node()) {
        let text = &line[node.byte_range()];
        if node.child_count() == 0 && node.start_byte() >= end {
            // Give up if the parser has skipped anything but whitespace between two tokens.
            let is_quoted = node.parent().is_some_and(|parent| parent.kind() == "string");
            (is_quoted || line[end..node.start_byte()].trim().is_empty()).then_some(())?;
            end = node.end_byte();
        }
        let is_redirection = node.parent().is_some_and(|parent| parent.kind() == "file_redirect");
        match node.kind() {
            _ if is_redirection => {}
            "command" => {
                // bash ends a command at a line end, whatever the parser makes of it.
                let parts = Vec::from_iter(children(node).filter(|part| part.kind() != "file_redirect"));
                let is_one_line = parts.windows(2).all(|pair| {
                    matches!(line[pair[0].end_byte()..pair[1].start_byte()].trim_matches([' ', '\t']), "")
                        && pair[0].end_byte() < pair[1].start_byte()
                });
                let words = parts
                    .iter()
                    .map(|part| shlex::split(&line[part.byte_range()]).filter(|words| words.len() == 1)?.pop());
                commands.push(words.collect::<Option<Words>>().filter(|_| is_one_line)?);
            }
            "file_redirect" if writes_no_file(text) => {}
            "word" if !text.contains(['\\', '*', '?', '[', '{', '}', '$', '`', '\n', '!']) => {}
            "string_content" if !text.contains(['$', '`']) => {}
            "number" if node.child_count() == 0 => {}
            "program"
            | "list"
            | "pipeline"
            | "redirected_statement"
            | "command_name"
            | "concatenation"
            | "string"
            | "raw_string"
            | "\""
            | "&&"
            | "||"
            | ";"
            | "|"
            | "|&"
            | "&" => {}
            _ => return None,
        }
    }
    Some(commands).filter(|commands| !commands.is_empty() && line[end..].trim().is_empty())
}

fn writes_no_file(redirection: &str) -> bool {
    let compact = redirection.replacen("> ", ">", 1);
    ["2>&1", "1>&2", ">&2", ">/dev/null", "1>/dev/null", "2>/dev/null", "&>/dev/null", "</dev/null"]
        .contains(&&*compact)
}

/// Strips leading programs that only time the command or change its priority, such as `timeout 5` or `nice`.
pub fn unwrapped(mut words: &[String]) -> &[String] {
    loop {
        let is_duration = |word: &String| word.trim_end_matches(['s', 'm', 'h']).parse::<f64>().is_ok();
        words = match words {
            [first, duration, rest @ ..] if first == "timeout" && is_duration(duration) && !rest.is_empty() => rest,
            [first, rest @ ..]
                if ["time", "nice", "nohup"].contains(&&**first)
                    && rest.first().is_some_and(|it| !it.starts_with('-')) =>
            {
                rest
            }
            _ => return words,
        }
    }
}

/// Whether the command can run something that its first words do not show. No wildcard may allow such a command.
pub fn can_escape(words: &[String]) -> bool {
    let [program, arguments @ ..] = words else { return true };
    let program = base_name(program);
    let options = ESCAPES.iter().find(|(name, _)| *name == program).map_or(&[][..], |(_, options)| options);
    let is_given = |argument: &String, option: &str| match option.strip_prefix("--") {
        // A long option may be abbreviated, and short options may be combined.
        Some(name) => argument
            .strip_prefix("--")
            .and_then(|given| given.split('=').next())
            .is_some_and(|given| !given.is_empty() && name.starts_with(given)),
        None if option.len() == 2 => {
            argument.starts_with('-') && !argument.starts_with("--") && argument.contains(&option[1..])
        }
        None => argument == option,
    };
    let only_prints = |script: &str| {
        script.strip_suffix('p').is_some_and(|lines| lines.chars().all(|c| c.is_ascii_digit() || ",$".contains(c)))
    };
    match (program, arguments) {
        ("sed", [quiet, script, files @ ..]) => {
            quiet != "-n" || !only_prints(script) || files.iter().any(|file| file.starts_with('-'))
        }
        ("sed" | "awk" | "gawk", _) => true,
        ("git", [first, ..]) if first.starts_with("-c") => true,
        ("find", _) => arguments.iter().any(|argument| options.contains(&&**argument)),
        _ => {
            WRAPPERS.contains(&program)
                || SHELLS.contains(&program)
                || arguments.iter().any(|it| options.iter().any(|option| is_given(it, option)))
        }
    }
}

/// Whether `is_meant` accepts any command anywhere in `line`.
/// Where the line is ambiguous, this errs towards seeing a command.
pub fn runs_any(line: &str, is_meant: &dyn Fn(&[String]) -> bool) -> bool {
    search(line, is_meant, DEEPEST)
}

fn search(line: &str, is_meant: &dyn Fn(&[String]) -> bool, depth: usize) -> bool {
    let line = &line.replace("\\\n", "");
    let tree = parse(line).filter(|_| depth > 0);
    if let Some(bare) = tree.as_ref().and_then(|tree| without_inner_redirections(line, tree.root_node()))
        && search(&bare, is_meant, depth - 1)
    {
        return true;
    }
    let parsed =
        tree.iter().flat_map(|tree| nodes(tree.root_node())).filter(|node| node.kind() == "command").map(|command| {
            let parts = children(command)
                .filter(|part| !matches!(part.kind(), "variable_assignment" | "file_redirect" | "herestring_redirect"));
            // A long part is truncated. Any command nested in it is a node of its own, and is read there.
            let text = |part: Node<'_>| {
                &line[part.start_byte()
                    ..line.floor_char_boundary(part.end_byte().min(part.start_byte() + LONGEST_PLAIN))]
            };
            Words::from_iter(parts.map(text).flat_map(|text| {
                shlex::split(text.strip_prefix('$').filter(|it| it.starts_with('\'')).unwrap_or(text))
                    .unwrap_or_default()
            }))
        });
    // If the line pipes text to a shell or disguises its spaces, it may hold commands that the parser misses.
    let is_sure = tree.as_ref().is_some_and(|tree| !tree.root_node().has_error())
        && !["IFS", "{", "`"].iter().any(|mark| line.contains(mark))
        && !parsed
            .clone()
            .any(|words| matches!(&words[..], [shell] | [shell, _] if SHELLS.contains(&base_name(shell))));
    let guessed = if is_sure { Vec::new() } else { guess(line) };
    parsed.chain(guessed).any(|words| {
        let wraps = |words: &[String]| words.first().is_some_and(|first| WRAPPERS.contains(&base_name(first)));
        (0..words.len()).take(if wraps(&words) { 32 } else { 1 }).any(|start| {
            let mut inner = words[start..].to_vec();
            let is_meant_as_written = is_meant(&inner);
            inner[0] = base_name(&inner[0]).to_owned();
            let is_shell = SHELLS.contains(&&*inner[0]) && depth > 0;
            let script = || {
                Vec::from_iter(inner[1..].iter().map(String::as_str).skip_while(|word| word.starts_with('-'))).join(" ")
            };
            is_meant_as_written
                || is_meant(&inner)
                || is_meant(&without_first_options(&inner))
                || (is_shell && is_sure && search(&script(), is_meant, depth - 1))
        })
    })
}

/// Turns `git >log push` into `git push`, since the parser takes `push` as part of the redirection.
/// Returns `None` if the line has no such redirection.
fn without_inner_redirections(line: &str, root: Node<'_>) -> Option<String> {
    let (mut bare, mut end) = (String::new(), 0);
    for node in nodes(root) {
        let next_word = match node.kind() {
            "file_redirect" => node.children_by_field_name("destination", &mut node.walk()).nth(1),
            "heredoc_redirect" => node.child_by_field_name("argument"),
            _ => None,
        };
        if let Some(word) = next_word.filter(|_| node.start_byte() >= end) {
            bare.extend([&line[end..node.start_byte()], " "]);
            end = word.start_byte();
        }
    }
    (end > 0).then(|| bare + &line[end..])
}

/// Guesses a line's commands without the parser, by splitting at every character that could start a command.
fn guess(line: &str) -> Vec<Words> {
    const BEFORE_A_COMMAND: &[&str] =
        &["!", "$", "-c", "-lc", "do", "echo", "elif", "else", "if", "then", "until", "while"];
    let bare = line.replace("${IFS}", " ").replace("$IFS", " ").replace(['\\', '\'', '"'], "").replace(',', " ");
    let command = |part: &str| {
        let is_filler = |word: &&str| BEFORE_A_COMMAND.contains(word) || SHELLS.contains(word) || word.contains('=');
        part.split_whitespace().skip_while(is_filler).map(str::to_owned).collect()
    };
    bare.split(|c| ";&|(){}`<\n".contains(c)).map(command).collect()
}

/// Drops the options before a subcommand: `git -C folder --no-pager push` becomes `git push`.
fn without_first_options(words: &[String]) -> Words {
    let mut rest = &words[1..];
    while let [option, after @ ..] = rest
        && option.starts_with('-')
    {
        let has_value = ["-C", "-c", "-n", "--git-dir", "--work-tree", "--namespace", "--context"].contains(&&**option);
        rest = after.get(usize::from(has_value)..).unwrap_or_default();
    }
    [&words[..1], rest].concat()
}

fn base_name(program: &str) -> &str {
    program.rsplit('/').next().unwrap_or(program)
}

fn parse(line: &str) -> Option<tree_sitter::Tree> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
    (line.len() <= LONGEST_PARSED).then(|| parser.parse(line, None))?
}

fn children(node: Node<'_>) -> impl Iterator<Item = Node<'_>> + Clone {
    Vec::from_iter(node.children(&mut node.walk())).into_iter()
}

/// Visits every node in pre-order. It does not recurse, since a line can nest arbitrarily deep.
fn nodes(root: Node<'_>) -> impl Iterator<Item = Node<'_>> + Clone {
    let mut waiting = vec![root];
    std::iter::from_fn(move || {
        let node = waiting.pop()?;
        waiting.extend(Vec::from_iter(children(node)).into_iter().rev());
        Some(node)
    })
}
