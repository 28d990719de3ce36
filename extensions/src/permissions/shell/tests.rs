use super::*;

const ROOT: &str = "/project";

struct Project {
    allow: Patterns,
    deny: Patterns,
}

impl Project {
    fn with(allow: &[&str], deny: &[&str]) -> Self {
        let pattern = |rule: &&str| Pattern::parse(&rule[rule.find('(').unwrap() + 1..rule.len() - 1]).unwrap();
        Self { allow: allow.iter().map(pattern).collect(), deny: deny.iter().map(pattern).collect() }
    }

    fn allows(&self, line: &str) -> bool {
        self.allow.allow(&Line::parse(line, ROOT.as_ref()), ROOT.as_ref())
    }

    fn denies(&self, line: &str) -> bool {
        self.deny.found_in(&Line::parse(line, ROOT.as_ref())).is_some()
    }

    fn offer(&self, line: &str) -> Vec<String> {
        self.allow.offer(&Line::parse(line, ROOT.as_ref()), ROOT.as_ref())
    }
}

#[test]
fn a_line_is_allowed_if_every_command_in_it_is() {
    let project = Project::with(
        &[
            "shell(cargo test *)",
            "shell(git status)",
            "Bash(tail:*)",
            "shell(git commit -m *)",
            "shell(find *)",
            "shell(sed *)",
        ],
        &[],
    );
    for line in [
        "cargo test",
        "cargo  test -p a --features=b,c 'x y' \"z\" -- --exact",
        "git status && cargo test 2>&1 | tail -n 20",
        "cargo test; git status\ncargo test > /dev/null",
        "timeout 60s cargo test",
        "git commit -m 'a; $(b) `c` > d'",
        "git commit -m \"it's (done); ok\"",
        "find . -name '*.rs'",
        "sed -n 1,20p a",
    ] {
        assert!(project.allows(line), "{line}");
    }
}

#[test]
fn no_reported_bypass_gets_past_an_allow_rule() {
    let programs = [
        "cargo test",
        "echo",
        "ls",
        "find",
        "man",
        "sed",
        "sort",
        "rg",
        "git",
        "xargs",
        "watch",
        "setsid",
        "ionice",
        "flock",
        "bash",
        "env",
    ];
    let rules = programs.map(|program| format!("shell({program} *)"));
    let project = Project::with(&rules.each_ref().map(String::as_str), &[]);
    let many = "ls; ".repeat(60) + "rm x";
    let long = format!("echo {}", "x".repeat(10_000));
    for line in [
        // Compound lines that start with an allowed command.
        "ls && rm x",
        "ls || rm x",
        "ls; rm x",
        "ls | rm x",
        "ls |& rm x",
        "ls & rm x",
        "ls\nrm x",
        "ls\n\trm x",
        "ls\rrm x",
        "ls\n\\rm x",
        "ls 2>&1\nrm x",
        &many,
        // A pattern must match whole words, not a prefix.
        "lsof",
        "cargo testx",
        "'cargo test' x",
        "./ls",
        "cargo\u{a0}test",
        // Substitutions and expansions.
        "echo $(rm x)",
        "echo `rm x`",
        "echo \"$(rm x)\"",
        "echo \"`rm x`\"",
        "ls <(rm x)",
        "echo ${a:=b}",
        "echo $((a))",
        "echo $'a'",
        "echo $\"a\"",
        "ls *",
        "ls {a,b}",
        "rg -v -e pattern$IFS.$IFS--pre=bash",
        "echo \"${one@P}\"",
        // Options that run programs: whole, short, joined, shortened, quoted and escaped.
        "man --html=rm ls",
        "man -Hrm ls",
        "sed 's/a/rm x/e' a",
        "sed -n 1p -e '1e rm x'",
        "sort --compress-program=sh a",
        "sort -ro b a",
        "rg -iz a",
        "git ls-remote --upload-pa=rm x",
        "git -c core.pager=rm log",
        "find . -exec rm {} +",
        "find . '-delete'",
        "find . -dele\"te\"",
        "find . \\-delete",
        "find . -del\\\nete",
        // Programs that run their arguments.
        "xargs -t rm echo",
        "watch rm x",
        "setsid rm x",
        "ionice rm x",
        "flock a rm x",
        "bash -c 'rm x'",
        "env rm x",
        "timeout 5 rm x",
        "nice rm x",
        // Assignments, redirections and compound commands.
        "PATH=. ls",
        "PATH=.; ls",
        "export PATH=.; ls",
        "ls > a",
        "ls >> a",
        "ls 2>a",
        "ls &>a",
        "ls >&a",
        "> a ls",
        "ls < a",
        "ls >/dev/null a/../b >c",
        "ls > /dev/null.bak",
        "ls <<E\n$(rm x)\nE",
        "[[ $(rm x) ]]",
        "ls; [[ -v 'a[$(rm x)]' ]]",
        "(ls)",
        "{ ls; }",
        "ls() { rm x; }; ls",
        "if ls; then ls; fi",
        "ls #\nrm x",
        // Lines that do not parse, or are too long.
        "ls 'a",
        "ls &&",
        "ls )",
        "",
        &long,
    ] {
        assert!(!project.allows(line), "{line:?}");
    }
}

#[test]
fn a_deny_rule_matches_anywhere_in_a_line() {
    let project = Project::with(&[], &["shell(git push *)"]);
    let (many, huge, nested) = (
        "true && ".repeat(500) + "git push",
        "true; ".repeat(200_000) + "git push",
        "$(".repeat(5_000) + "git push" + &")".repeat(5_000),
    );
    for line in [
        "git push",
        "ls; git push origin",
        "ls\ngit push",
        "A=b git push",
        "(git push)",
        "echo $(git push)",
        "echo \"`git push`\"",
        "[[ $(git push) ]]",
        "if true; then git push; fi",
        "f() { git push; }; f",
        "/usr/bin/git push",
        "g\\it 'pu'sh",
        "git pu\\\nsh",
        "git -C a --no-pager push",
        "git${IFS}push",
        "{git,push}",
        "$'git' push",
        "sudo -u a env B=c timeout 5 git push",
        "echo a | xargs git push",
        "bash -lc 'cd a && git push'",
        "eval \"sh -c 'git push'\"",
        "echo git push | sh",
        "bash <<E\ngit push\nE",
        "git push 'a",
        "ls )); git push",
        "git >a push",
        "true && git 2>&1 >a push",
        "git <<<a push",
        "git <<E push\nE",
        &many,
        &huge,
        &nested,
    ] {
        assert!(project.denies(line), "{line:.80}");
    }
    for line in ["git pushd", "git log --grep push", "echo git push", "git commit -m 'git push later'"] {
        assert!(!project.denies(line), "{line}");
    }
}

#[test]
fn always_offers_rules_that_cover_the_line_and_little_else() {
    let project = Project::with(&["shell(git status)"], &[]);
    for (line, offered) in [
        ("cargo test -p a 2>&1 | tail -5 && git status", &["shell(cargo test *)", "shell(tail -5)"][..]),
        ("timeout 9 uv run python -m pytest -x", &["shell(uv run python -m pytest *)"]),
        ("npm run build", &["shell(npm run build *)"]),
        ("rm -rf 'a b'", &["shell(rm -rf 'a b')"]),
        ("python3 test.py", &["shell(python3 test.py)"]),
        ("npx cowsay", &["shell(npx cowsay)"]),
        ("git diff --output=a", &["shell(git diff '--output=a')"]),
        ("rm '*'", &[]),
        ("cargo test > a", &[]),
    ] {
        assert_eq!(project.offer(line), offered, "{line}");
        let later = Project::with(&[offered, &["shell(git status)"]].concat(), &[]);
        assert_eq!(later.allows(line), !offered.is_empty(), "{line}");
    }
}
