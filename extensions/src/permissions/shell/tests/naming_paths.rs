use std::fs;

use hookpoint_agent::files::expand_home;

use super::super::folders::without_dots;
use super::*;

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Clone, Copy)]
enum Named {
    Not,
    Read,
    Written,
}

#[track_caller]
fn assert_names(file: &str, expected: Named, lines: &[&str]) {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    fs::create_dir_all(root.join(".git")).unwrap();
    fs::create_dir_all(root.join("sub")).unwrap();
    fs::write(root.join(".env"), "").unwrap();
    fs::write(root.join("sub/key"), "").unwrap();
    let file = root.join(expand_home(file));
    let named = |line: &str| {
        let paths = Line::parse(line, root).paths().into_iter().filter(|it| without_dots(&it.path) == file);
        paths.map(|it| if it.may_write { Named::Written } else { Named::Read }).max().unwrap_or(Named::Not)
    };
    let wrong = Vec::from_iter(lines.iter().map(|line| (line, named(line))).filter(|(_, named)| *named != expected));
    assert!(wrong.is_empty(), "expected {expected:?}: {wrong:#?}");
}

#[test]
fn a_reading_program_reads_what_it_names() {
    assert_names(
        ".env",
        Named::Read,
        &[
            "cat .env",
            "head -n 5 ./.e'nv'",
            "cat .en*",
            "cat .[d-f]n?",
            "cat .{env,other}",
            "cat $PWD/.env",
            "cat \"$(pwd)/.env\"",
            "python3 a.py < .env",
            "grep KEY .env",
            "grep -e KEY .env",
            "grep -rne KEY .env",
            "grep --file=.env a",
            "sed -n 1p .env",
            "cp .env b",
            "git diff .env",
            "cd sub && git show HEAD:.env",
            "cd sub && cat ../.env",
            "cd missing; cat .env",
            "(cd sub) && cat .env",
            "echo \"$(cat .env)\"",
            "cat .env | python3 a.py",
            "bash -c 'cat .env'",
            "bash <<E\ncd sub && sh -c \"cat ../.env\"\nE",
        ],
    );
    assert_names("sub/key", Named::Read, &["cd sub; cat key", "cat */k*", "git -C sub diff key", "d=sub; cat $d/key"]);
    assert_names("~/.ssh/id", Named::Read, &["cat ~/.ssh/id", "cat \"${HOME}\"/.ssh/id", "cd && cat .ssh/id"]);
}

#[test]
fn any_other_program_may_write_what_it_names() {
    assert_names(
        ".env",
        Named::Written,
        &[
            "echo a > .env",
            "echo a 2>>.env",
            "{ echo a; } >| .env",
            "cp a .env",
            "cp /other/.env .",
            "mv .env b",
            "sed -i s/a/b/ .env",
            "sort -o.env a",
            "echo a | tee .env",
            "git checkout .env",
            "node --env-file=.env a.js",
            "curl -d @.env localhost",
            "dd of=.env",
            "source .env",
            "patch -p1 <<E\n--- a/.env\t2020\n+++ b/.env\t2020\nE",
            "git apply <<E\n--- a/.env\n+++ b/.env\n@@ -0,0 +1 @@\n+a\nE",
            "echo .env | xargs rm",
            "python3 -c \"open('.env','w')\"",
        ],
    );
}

#[test]
fn a_message_or_a_search_pattern_names_no_path() {
    assert_names(
        ".env",
        Named::Not,
        &[
            "git commit -m .env",
            "git commit -m \"$(cat <<'E'\nIgnore .env\nE\n)\"",
            "echo .env >> .gitignore && npm test",
            "echo 'copy .env first'",
            "grep -rn .env src",
            "grep -r --exclude=.env KEY src",
            "cat > notes.md <<E\ncat .env\nE",
            "cat *",
            "cat '.en*'",
            "cd sub && cat .env",
        ],
    );
}

#[test]
fn only_what_the_shell_opens_is_a_redirection() {
    let paths = Line::parse("cat a > b 2>&1", ROOT.as_ref()).paths();
    let named =
        |name, may_write, is_redirection| NamedPath { path: Path::new(ROOT).join(name), may_write, is_redirection };
    assert_eq!(paths, [named("a", false, false), named("b", true, true)]);
}

#[test]
fn a_line_says_when_it_names_too_many_paths_to_list() {
    let is_unlisted = |line: &str| Line::parse(line, ROOT.as_ref()).has_unlisted_paths();
    assert!(is_unlisted(&format!("cat {}", "{a,b}".repeat(20))));
    assert!(is_unlisted(&"$(".repeat(100)));
    assert!(is_unlisted(&String::from_iter((0..300).map(|n| format!("cd /; cd {n}; ")))));
    assert!(!is_unlisted(&String::from_iter((0..12).map(|n| format!("cd {n}; make; cd ..; ")))));
    assert!(!is_unlisted("cd a; cat {b,c}/*; cd ..; cd d; make; cd .."));
}
