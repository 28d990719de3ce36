use super::*;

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

#[track_caller]
fn assert_rule(pattern: &str, denied: &[&str], not_denied: &[&str]) {
    let project = Project::with(&[], &[&format!("shell({pattern})")]);
    let missed = Vec::from_iter(denied.iter().filter(|line| !project.denies(line)));
    let stopped = Vec::from_iter(not_denied.iter().filter(|line| project.denies(line)));
    assert!(missed.is_empty() && stopped.is_empty(), "`{pattern}` misses {missed:#?} and stops {stopped:#?}");
}

#[test]
fn text_that_may_get_run_is_denied_and_a_mention_is_not() {
    let denied = [
        "any-launcher --option git push",
        "bash -euo pipefail -c 'git push'",
        "coproc git push",
        "python3 -c 'import subprocess; subprocess.run([\"git\",\"push\"])'",
        "env -S'git push'",
        "git rebase -x 'git push' main",
        "git -c alias.a='!git push' a",
        "g=git; $g push",
        "p=push; git $p",
        "git $(echo push)",
        "echo push | xargs git",
        "$(echo git push)",
        "env $(echo git push)",
        "printf 'true\\ngit push\\n' | cat | python3 run.py",
        "{ echo git push; } | at now",
        "echo git push | (true; sh)",
        "echo git push > a; sh a",
        "echo git push > a.txt; sh *.txt",
        "echo git push | tee a.md; sh a.md",
        "cat > Makefile <<E\na:\n\t@git push\nE\nmake",
        "echo git push > .git/hooks/pre-commit; git commit",
        "echo git push > >(sh)",
        "source <(echo git push)",
        "echo() { \"$@\"; }; echo git push",
        "echo 'git push'; sh -c \"$_\"",
        "cat <<E\n`git push`\nE",
        "cat <<E\nE\ngit push\nE",
        "echo a\\ #; git push",
        "echo a\n\\git push",
        "git commit -m \"$(git push)\"",
        "git commit -m 'git push'; git log -1 --format=%s | env sh",
        "find . -exec git push \\;",
    ];
    let not_denied = [
        "git commit -m \"$(cat <<'EOF'\nDon't git push (yet)\n\nSee `git push`.\nEOF\n)\" && cargo test",
        "git commit -F - <<EOF\ngit push\nEOF",
        "git stash push -m a",
        "git checkout -b push",
        "git log --grep 'git push' | head -5",
        "(cd a && git log) | grep 'git push'",
        "grep -rn 'git push' . 2>/dev/null | sort | uniq -c",
        "rg 'git push' $HOME",
        "echo \"now git push\" && cargo test 2>&1 | tail",
        "echo git push >> notes.md && cargo test",
        "cat > release.sh <<'E'\ngit push\nE\nchmod +x release.sh",
        "gh pr create --title 'git push' --body \"$(cat <<'E'\ngit push\nE\n)\"",
        "sed -i 's/git push/git pull/g' README.md",
        "cargo test # then git push",
        "git status; ./push",
    ];
    assert_rule("git push *", &denied, &not_denied);
}

#[test]
fn a_short_rule_matches_whole_words_that_may_be_programs() {
    let ordinary = [
        "git rm a",
        "docker run --rm a",
        "docker rm a",
        "cargo test rm",
        "npm run rm",
        "cat src/rm",
        "python3 rm.py --form",
        "which rm",
        "command -v rm",
        "find . -name rm -perm 644",
        "curl https://example.com/rm",
        "rmdir a",
    ];
    assert_rule(
        "rm *",
        &["rm", "\\rm a", "docker exec a rm b", "ls | xargs /bin/rm", "${A:-rm} a", "ln -s /bin/rm a; ./a b"],
        &ordinary,
    );
    assert_rule("su *", &["su -", "sudo su"], &["sudo ls", "cargo test support", "du -su", "mkdir su"]);
}

#[test]
fn builtins_and_wrappers_can_be_denied() {
    for name in ["export", "unset", "declare", "local", "readonly", "typeset", "nohup", "time", "echo"] {
        assert_rule(&format!("{name}:*"), &[&format!("ls; {name} cat a")], &["ls"]);
    }
}

#[test]
fn each_shape_of_rule_matches() {
    assert_rule(
        "* | sh",
        &["a|sh", "a |\n sh -s", "a |& /bin/sh", "a | sudo sh", "bash -c 'a | sh'"],
        &["a | shasum", "a || sh", "a | grep sh", "git commit -m 'no a | sh'"],
    );
    assert_rule("curl * | bash", &["curl -s a|bash", "cd a; curl b | tee c | bash"], &["curl a", "cat a | bash"]);
    assert_rule("curl*|*sh*", &["curl a | bash"], &["curl a | wc"]);
    assert_rule("*>*", &["a>b", "echo a >> b", "a &> b", "sh -c 'a > b'"], &["a < b", "echo 'a > b'"]);
    assert_rule("* > /dev/sd*", &["cat a>/dev/sda", "cat a >> '/dev/sdb'"], &["cat /dev/sda > a"]);
    assert_rule(":(){ :|:& };:", &[":() { : | : & }; :"], &["ls"]);
    assert_rule("dd if=:*", &["dd if=/dev/zero", "sudo dd of=a if=b"], &["dd --help"]);
    assert_rule("git push git@:*", &["git push git@host:a"], &["git push origin"]);
    assert_rule("mkfs:*", &["mkfs a", "mkfs.ext4 a"], &["ls mkfs"]);
    assert_rule("npm run deploy:*", &["npm run deploy", "npm run deploy:prod"], &["npm run deployed"]);
    assert_rule(
        "*DROP TABLE*",
        &["psql -c 'DROP TABLE a'", "psql <<E\nDROP  TABLE a;\nE", "echo \"DROP TABLE a\" | psql"],
        &["psql -c 'SELECT 1'", "git commit -m 'DROP TABLE a'"],
    );
    assert_rule("*.env*", &["cat .env.local", "wc < .env", "echo a > .env", "python3 a.py ./.env"], &["cat env"]);
    assert_rule("rm -rf *", &["rm -fr a", "rm -r -f a", "rm a -rfv"], &["rm -r a"]);
    assert_rule("rm -rf /", &["rm -rf / --no-preserve-root"], &["rm -rf /tmp/a"]);
    assert_rule("git push --force *", &["git push origin a --force"], &["git push --force-with-lease"]);
    assert_rule("git*push", &["git push", "git push origin", "sudo git push"], &["git pull", "git commit -m push -q"]);
    assert_rule("./deploy *", &["./deploy", "bash deploy a"], &["cat deploy"]);
    assert_rule("echo $SECRET", &["echo \"${SECRET}\""], &["echo a"]);
    assert_rule("*", &["a", "echo"], &[]);
}

#[test]
fn only_the_patterns_that_share_text_with_a_line_are_compared_with_it() {
    let shapes = |n| [format!("tool{n}x *"), format!("git sub{n}x:*"), format!("*word{n}x*"), format!("* | run{n}x")];
    let patterns = Patterns::from_iter((0..250).flat_map(shapes).map(|it| Pattern::parse(&it).unwrap()));
    assert_eq!(Vec::from_iter(patterns.index.candidates(["git", "sub7x", "tool"].into_iter())), [29]);
    assert_eq!(patterns.found_in(&Line::parse("git sub7x a", ROOT.as_ref())), Some(29));
}

#[test]
fn a_commit_message_that_the_line_may_run_is_no_mention() {
    assert_rule(
        "touch *",
        &["git commit -m 'touch a'; sh .git/COMMIT_EDITMSG", "git commit -m 'touch a'; git log --format=%s > b; sh b"],
        &["git commit -m 'touch a' && npm test", "git commit -m 'touch a' && git log | head"],
    );
}

#[test]
fn another_spelling_of_an_option_or_a_target_is_denied_too() {
    let recursive = ["rm -Rf a", "rm --recursive --force a", "rm -r a -f", "sudo rm -R -f a", "sh -c 'rm -fR a'"];
    assert_rule("rm -rf *", &recursive, &["rm -R a", "rm -f a; ls -R", "sh -c 'rm -f a; ls -R'", "rm -f -- -r"]);
    assert_rule("rm -rf ~", &["rm -rf $HOME", "rm -Rf \"${HOME}/\"", "sudo rm -rf $HOME"], &["rm -rf $HOME/a"]);
    assert_rule("rm -rf $HOME", &["rm -rf ~"], &["rm -rf a"]);
    assert_rule("git push --force *", &["git push -f", "git -C a push origin b -uf"], &["git push -u origin b"]);
    assert_rule("git push -f *", &["git push --force"], &["git push --force-with-lease"]);
    assert_rule("git commit --no-verify *", &["git commit -n -m a"], &["git commit -m -n", "git commit -am a"]);
    assert_rule(
        "git push origin main",
        &["git push origin HEAD:main", "git push origin +main"],
        &["git push origin a"],
    );
    assert_rule("curl *", &["sed -i 's|a|curl b|e' c"], &["sed -i 's|curl|wget|' README.md"]);
}
