use super::*;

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

#[test]
fn a_wildcard_allows_only_the_uses_of_git_that_are_known_to_run_nothing() {
    let project = Project::with(&["shell(git *)"], &[]);
    for line in [
        "git status",
        "git --no-pager log --oneline -5",
        "git -C sub diff HEAD~1",
        "git commit -am 'rebase -x'",
        "git rebase main",
        "git push -u origin main",
        "git bisect good",
        "git submodule update --init",
        "git remote -v",
        "git config --get user.name",
        "git config user.name",
    ] {
        assert!(project.allows(line), "{line}");
    }
    for line in [
        "git rebase -x make",
        "git rebase -ixmake main",
        "git rebase --exe=make",
        "git bisect run make",
        "git submodule foreach make",
        "git submodule --quiet foreach make",
        "git difftool -x make",
        "git mergetool",
        "git filter-branch --tree-filter make",
        "git config core.pager make",
        "git config --global alias.a '!make'",
        "git config set core.pager make",
        "git config -e",
        "git some-alias",
        "git -c core.pager=make log",
        "git --no-pager -c core.pager=make log",
        "git --config-env=core.pager=A log",
        "git --exec-path=. status",
        "git -p log",
        "git clone -u make a",
        "git clone -c core.fsmonitor=make a",
        "git init --template=a",
        "git fetch 'ext::make a'",
        "git remote add a b",
        "git grep -Omake a",
        "git merge -s mine a",
        "git hook run pre-commit",
        "git -C .. status",
        "git -C sub -C ../.. status",
        "git -C /etc status",
        "git -C ~ status",
        "git --git-dir=/other/.git status",
        "git --git-dir written-by-the-model status",
        "timeout 5 git rebase -x make",
    ] {
        assert!(!project.allows(line), "{line}");
    }
}

#[test]
fn a_rule_allows_what_it_spells_out() {
    for (rule, allowed, not_allowed) in [
        ("Bash(bash tools/note.sh show:*)", "bash tools/note.sh show 1", "bash tools/note.sh drop"),
        ("shell(sh -e a.sh *)", "sh -e a.sh -c b", "sh -e b.sh"),
        ("shell(git lfs *)", "git lfs pull", "git -c a=b lfs pull"),
        ("shell(git config user.name *)", "git config user.name A", "git config user.name A --file b"),
        ("shell(git -C /other status *)", "git -C /other status -s", "git -C /other log"),
        ("shell(sudo git *)", "sudo git status", "sudo git rebase -x make"),
        ("shell(CI=1 npm test *)", "CI=1 npm test a", "CI=2 npm test a"),
        ("shell(timeout 5 make *)", "timeout 5 make a", "timeout 5 rm a"),
        ("shell(* --version)", "node --version", "PATH=. node --version"),
        ("Bash(dd if=:*)", "dd if=a", "dd of=a"),
    ] {
        let project = Project::with(&[rule], &[]);
        assert!(project.allows(allowed) && !project.allows(not_allowed), "{rule}");
        assert_eq!(project.allow.patterns[0].why_it_allows_nothing(), None, "{rule}");
    }
}

#[test]
fn a_pattern_that_can_allow_nothing_says_why() {
    let why = |pattern| Pattern::parse(pattern).unwrap().why_it_allows_nothing();
    for pattern in
        ["a | b", "a&&b", "a > b", "echo $A", "bash:*", "bash -c *", "xargs *", "sudo *", "A=* b", "git difftool *"]
    {
        assert!(why(pattern).is_some(), "{pattern}");
    }
    for pattern in [
        "*",
        "git *",
        "git config *",
        "git --no-pager *",
        "git -C * status",
        "git bisect *",
        "sed *",
        "find *",
        "echo 'a | $b'",
        "bash -c 'a; b'",
        "env",
    ] {
        assert_eq!(why(pattern), None, "{pattern}");
    }
}

#[test]
fn no_rule_allows_leaving_the_project() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().join("project");
    std::fs::create_dir_all(root.join("sub")).unwrap();
    std::os::unix::fs::symlink(folder.path(), root.join("link")).unwrap();
    let project = Project::with(&["shell(cd *)", "shell(pushd *)", "shell(ls *)", "shell(true)"], &[]);
    for line in ["cd sub && ls", "cd sub; ls", "cd sub && ls && cd .. && ls", &format!("cd {} && ls", root.display())] {
        assert!(project.allow.allow(&Line::parse(line, &root), &root), "{line}");
    }
    for line in [
        "cd .. && ls",
        "cd /etc; ls",
        "cd; ls",
        "cd ~ && ls",
        "cd ~root && ls",
        "cd - && ls",
        "cd -P link && ls",
        "cd sub/../.. && ls",
        "cd missing; cd ..; ls",
        "true || cd sub && cd .. && ls",
        "ls | cd sub && cd .. && ls",
        "time cd .. && ls",
        "pushd .. && ls",
    ] {
        let parsed = Line::parse(line, &root);
        assert!(!project.allow.allow(&parsed, &root), "{line}");
        assert!(project.allow.offer(&parsed, &root).is_empty(), "{line}");
    }
}
