//! Checks that the tutorial's page shows this package's files, and what its binary really prints.

use std::fs;
use std::path::Path;
use std::process::Command;

const PAGE: &str = include_str!("../../../docs/framework/tutorial.md");

/// The info string and the text of each code block.
fn blocks() -> impl Iterator<Item = (&'static str, &'static str)> {
    PAGE.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap())
}

fn own_file(path: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).expect(path)
}

#[test]
fn each_file_on_the_page_is_a_file_of_this_package() {
    let mut files = 0;
    for (info, text) in blocks() {
        if info == "rust,ignore" {
            let (comment, code) = text.split_once('\n').unwrap();
            assert_eq!(own_file(comment.strip_prefix("// ").unwrap()), code);
            files += 1;
        } else if info == "toml Cargo.toml" {
            assert!(own_file("Cargo.toml").contains(&text.replace(r#"git = "URL""#, "workspace = true")), "{text}");
            files += 1;
        }
    }
    assert_eq!(files, 9);
}

#[test]
fn each_command_on_the_page_prints_what_the_page_says() {
    let (folder, mut commands) = (tempfile::tempdir().unwrap(), 0);
    for (info, text) in blocks() {
        if let Some(path) = info.strip_prefix("lua ") {
            // An earlier command has made the file, which the reader now edits.
            assert!(folder.path().join(path).is_file(), "{path}");
            fs::write(folder.path().join(path), text).unwrap();
        }
        for step in text.split("$ cargo run -q ").skip(1).filter(|_| info == "console") {
            let (arguments, expected) = step.split_once('\n').unwrap();
            let mut post = Command::new(env!("CARGO_BIN_EXE_post"));
            let output =
                post.args(arguments.trim_start_matches("-- ").split(' ')).current_dir(&folder).output().unwrap();
            let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
            let here = format!("{}/", folder.path().canonicalize().unwrap().display());
            assert_eq!(printed.replace(&here, "…/"), expected, "{arguments}");
            commands += 1;
        }
    }
    assert_eq!(commands, PAGE.matches("\n$ ").count());
}
