//! Generated lines, judged by the rules and then run by bash.

use std::process::{Command, Stdio};

use fastrand::Rng;

use super::*;

/// In each of these, `WORDS` is a simple command.
const LAUNCHERS: &[&str] = &[
    "env WORDS",
    "env -u A B=c WORDS",
    "A=b WORDS",
    "nice -n 1 WORDS",
    "timeout -s KILL 20 WORDS",
    "taskset -c 0-1023 WORDS",
    "stdbuf -o0 WORDS",
    "flock -s lock WORDS",
    "xargs -a /dev/null WORDS",
    "find . -maxdepth 0 -exec WORDS ';'",
    "command WORDS",
    "time WORDS",
    "2>/dev/null WORDS",
    "sh -c '\"$@\"' - WORDS",
];
/// `LINE` is a line, `QUOTED` the same as one word, and `END` a delimiter that is not in it.
const RUNNING: &[&str] = &[
    "bash -c QUOTED",
    "bash -euo pipefail -c QUOTED",
    "env bash --norc -c -- QUOTED",
    "eval QUOTED",
    "trap QUOTED EXIT",
    "bash <<< QUOTED",
    "bash <<'END'\nLINE\nEND",
    "cat <<'END' | bash\nLINE\nEND",
    "cat <<'END' | env bash -s\nLINE\nEND",
    "cat > END.sh <<'END'\nLINE\nEND\nbash END.sh",
    "cat <<END\n$(LINE\n)\nEND",
    "echo QUOTED | bash",
    "echo QUOTED | cat | nice bash",
    "echo QUOTED | tee END.txt; bash END.txt",
    "echo QUOTED > END.log; bash END.l*",
    "printf '%s\\n' QUOTED | xargs -0 bash -c",
    "{ echo QUOTED; } | env bash",
    "(echo QUOTED >&2) 2>&1 | env bash",
    "for a in 1; do echo QUOTED; done | env bash",
    "echo QUOTED | { true; bash; }",
    "env bash <(echo QUOTED)",
    "env bash -c \"$(echo QUOTED)\"",
    "a=QUOTED; env bash -c \"$a\"",
    "printf -v a %s QUOTED; env bash -c \"$a\"",
    "echo QUOTED; env bash -c \"$_\"",
    "f() { echo QUOTED; }; f | env bash",
    "echo \"$(LINE\n)\"",
    "cat <(LINE\n)",
    "( LINE\n)",
    "{ LINE\n}",
    "if true; then LINE\nfi",
    "case a in a) LINE\n;; esac",
    "echo \"$(case a in a) LINE\n;; esac)\"",
    "true && LINE",
    "echo a#; LINE",
    "echo \\' \"'\" # '\nLINE",
    "cat <<-END\n\tEND\nLINE",
    "echo $((1<<2))\nLINE",
];
const MENTIONING: &[&str] = &[
    "echo QUOTED",
    "printf '%s\\n' QUOTED | head -n 1",
    "echo QUOTED > notes.md; env true",
    "grep -rF -e QUOTED . | wc -l",
    "cat <<'END'\nLINE\nEND",
    "echo \"$(cat <<'END'\nLINE\nEND\n)\" && env true",
    "if true; then echo QUOTED; fi",
];
const SPELLINGS: &[&str] = &["touch", "'touch'", "to\"uch\"", "\\touch", "/usr/bin/touch", "$'touch'", "tou\\\nch"];

fn pick(random: &mut Rng, choices: &[&'static str]) -> &'static str {
    choices[random.usize(..choices.len())]
}

fn quoted(random: &mut Rng, text: &str) -> String {
    let escaped = |special: &str| {
        String::from_iter(text.chars().flat_map(|c| special.contains(c).then_some('\\').into_iter().chain([c])))
    };
    match random.u8(..4) {
        0 => format!("\"{}\"", escaped("\"$`\\")),
        1 => format!("$'{}'", escaped("'\\").replace('\n', "\\n")),
        2 if !text.contains('\n') => escaped(" \t\"'$`\\;&|<>(){}*#"),
        _ => format!("'{}'", text.replace('\'', "'\\''")),
    }
}

fn wrapped(random: &mut Rng, wrappers: &[&'static str], line: &str) -> String {
    let wrapper = pick(random, wrappers).replace("END", &format!("E{}", random.u32(..)));
    wrapper.replace("LINE", line).replace("QUOTED", &quoted(random, line))
}

fn running_line(random: &mut Rng) -> String {
    let mut line = format!("{} made", pick(random, SPELLINGS));
    for _ in 0..random.u8(..3) {
        line = pick(random, LAUNCHERS).replace("WORDS", &line);
    }
    for _ in 0..random.u8(..4) {
        line = wrapped(random, RUNNING, &line);
    }
    line
}

fn bash_runs_the_command(line: &str) -> bool {
    let folder = tempfile::tempdir().unwrap();
    let mut bash = Command::new("bash");
    bash.args(["-c", "--", line]).current_dir(&folder).env_remove("BASH_ENV").stdin(Stdio::null());
    bash.output().expect("these tests need bash");
    folder.path().join("made").exists()
}

#[test]
fn whenever_bash_runs_a_denied_command_the_line_is_denied() {
    const CASES: u64 = 400;
    let projects = ["shell(touch *)", "shell(touch made)"].map(|rule| Project::with(&[], &[rule]));
    let mut runs = 0;
    for seed in 0..CASES {
        let line = running_line(&mut Rng::with_seed(seed));
        if !bash_runs_the_command(&line) {
            continue;
        }
        runs += 1;
        let name_stands_in_line = line.replace(['\'', '"', '\\', '\n'], "").contains("touch");
        assert!(!name_stands_in_line || projects.iter().all(|it| it.denies(&line)), "seed {seed}:\n{line}");
    }
    assert!(runs > CASES * 2 / 3, "bash ran the command in only {runs} of {CASES} lines");
}

#[test]
fn a_line_that_only_mentions_such_a_line_is_not_denied() {
    let project = Project::with(&[], &["shell(touch *)"]);
    for seed in 0..100 {
        let random = &mut Rng::with_seed(seed);
        let mentioned = running_line(random);
        let line = wrapped(random, MENTIONING, &mentioned);
        assert!(!bash_runs_the_command(&line) && !project.denies(&line), "seed {seed}:\n{line}");
    }
}

/// Random pieces find places where this reader and bash disagree about quotes, comments and heredocs.
#[test]
fn no_jumble_of_syntax_hides_a_command_or_breaks_the_reader() {
    const PIECES: &[&str] = &[
        " ", " ", "\n", "\n", ";", "'", "\"", "\\", "`", "#", "$", "$(", "(", ")", "${a:-", "{ ", "}", "<<E", "<<'E'",
        "\nE\n", "E", "|", "&&", "echo ", "é", "=", "*", "[", "]", ">", "<", "$'",
    ];
    let project = Project::with(&["shell(echo *)"], &["shell(touch *)", "shell(a | b)"]);
    let mut compared = 0;
    for seed in 0..1200 {
        let random = &mut Rng::with_seed(seed);
        let mut jumble = || String::from_iter((0..random.u8(..5)).map(|_| pick(random, PIECES)));
        let line = format!("echo {} touch made {}", jumble(), jumble());
        Line::parse(&line, ROOT.as_ref()).paths();
        if project.allows(&line) || !project.denies(&line) {
            compared += 1;
            assert!(!bash_runs_the_command(&line), "seed {seed}:\n{line}");
        }
    }
    assert!(compared > 120, "{compared}");
}
