use std::fs;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use super::{approved, assert_error, calling, content, result_of, result_with};
use crate::support::{Pty, Sandbox, Server};

const NEEDS_YES: &str = "--yes would allow it";
const NEVER: &str = "tools never change the user folder";

fn changes_to(path: &str) -> [(&'static str, Value); 4] {
    [
        ("create_file", json!({ "file_path": path, "content": "new", "overwrite": true })),
        ("replace_in_file", json!({ "file_path": path, "replacements": [{ "old_str": "old", "new_str": "new" }] })),
        ("delete_snippet", json!({ "file_path": path, "snippet": "old" })),
        ("delete_file", json!({ "file_path": path })),
    ]
}

#[test]
fn with_no_terminal_changes_and_commands_are_refused_to_the_model() {
    let sandbox = Sandbox::new();
    sandbox.write("a", "old");
    for (tool, arguments) in changes_to("a").into_iter().chain([("shell", json!({ "command": "echo > a" }))]) {
        assert_error(&result_of(&sandbox, tool, arguments), NEEDS_YES);
    }
    assert_eq!(content(&sandbox, "a").unwrap(), "old");
}

#[test]
fn reading_outside_the_working_directory_needs_approval() {
    let sandbox = Sandbox::new();
    sandbox.write("../home/diary", "private");
    symlink(sandbox.home(), sandbox.working_dir().join("link")).unwrap();

    let absolute = sandbox.home().join("diary");
    for path in ["../home/diary", "link/diary", "no/../link/diary", absolute.to_str().unwrap()] {
        assert_error(&result_of(&sandbox, "read_file", json!({ "file_path": path })), NEEDS_YES);
    }
    assert_error(&result_of(&sandbox, "list_files", json!({ "directory": "link" })), NEEDS_YES);
    assert_error(&result_of(&sandbox, "grep", json!({ "search_string": "p", "directory": "link" })), NEEDS_YES);
    // Even the error "not in the file" would reveal something about the file's content.
    let guess = json!({ "file_path": "link/diary", "snippet": "guess" });
    assert_error(&result_of(&sandbox, "delete_snippet", guess), NEEDS_YES);

    assert_eq!(result_of(&sandbox, "list_files", json!({})), "link");
    assert_eq!(result_of(&sandbox, "grep", json!({ "search_string": "private" })), "[No matches.]");
    assert_eq!(approved(&sandbox, "read_file", json!({ "file_path": "link/diary" })), "private");
}

#[test]
fn the_user_folder_is_never_changed_by_any_route() {
    let sandbox = Sandbox::new();
    let (user_dir, here) = (sandbox.home().join(".hookpoint"), sandbox.working_dir());
    sandbox.write("../home/.hookpoint/a", "old");
    sandbox.write("../home/dotfiles/a", "old");
    symlink(&user_dir, here.join("folder")).unwrap();
    symlink(user_dir.join("a"), here.join("file")).unwrap();
    symlink("folder/missing/b", here.join("dangling")).unwrap();
    symlink("../dotfiles", user_dir.join("linked")).unwrap();

    for path in ["../home/.hookpoint/a", "folder/a", "no/../folder/a", "folder/linked/a"] {
        for (tool, arguments) in changes_to(path) {
            assert_error(&approved(&sandbox, tool, arguments), NEVER);
        }
    }
    for path in ["file", "dangling"] {
        for (tool, arguments) in changes_to(path).into_iter().take(3) {
            assert_error(&approved(&sandbox, tool, arguments), NEVER);
        }
    }
    assert_error(&approved(&sandbox, "delete_file", json!({ "file_path": "folder" })), NEVER);
    for path in ["a", "linked/a"] {
        assert_eq!(fs::read_to_string(user_dir.join(path)).unwrap(), "old");
    }
    assert!(!user_dir.join("missing").exists());
}

#[test]
fn a_user_folder_inside_the_working_directory_is_protected_too() {
    let sandbox = Sandbox::new();
    sandbox.write("user/a", "old");
    let result = |flags: &[&str], tool, arguments| {
        result_with(&sandbox, tool, arguments, |command| command.env("HOOKPOINT_HOME", "user").args(flags))
    };
    for (tool, arguments) in changes_to("user/a") {
        assert_error(&result(&["--yes"], tool, arguments), NEVER);
    }
    assert_error(&result(&[], "read_file", json!({ "file_path": "user/a" })), NEEDS_YES);
    assert_eq!(result(&[], "grep", json!({ "search_string": "old" })), "[No matches.]");
    assert_eq!(result(&[], "list_files", json!({})), "[No files.]");
    assert_eq!(result(&["--yes"], "read_file", json!({ "file_path": "user/a" })), "old");
}

#[test]
fn a_tilde_is_the_home_folder_for_every_tool_and_guard() {
    let sandbox = Sandbox::new();
    approved(&sandbox, "create_file", json!({ "file_path": "~/bin/note", "content": "old" }));
    assert_eq!(content(&sandbox, "../home/bin/note").unwrap(), "old");
    for (tool, arguments, expected) in [
        ("read_file", json!({ "file_path": "~/bin/note" }), "old"),
        ("list_files", json!({ "directory": "~" }), "bin/note"),
        ("grep", json!({ "search_string": "old", "directory": "~/bin" }), "home/bin/note:1:old"),
        ("shell", json!({ "command": "cat note", "cwd": "~/bin" }), "old"),
        ("delete_snippet", json!({ "file_path": "~/bin/note", "snippet": "old" }), "-old"),
    ] {
        assert_error(&result_of(&sandbox, tool, arguments.clone()), NEEDS_YES);
        assert!(approved(&sandbox, tool, arguments).contains(expected), "{tool}");
    }
    for (tool, arguments) in changes_to("~/.hookpoint/settings.toml") {
        assert_error(&approved(&sandbox, tool, arguments), NEVER);
    }
    for path in ["~ann/note", "$HOME/note", "${HOME}/note"] {
        assert_error(&approved(&sandbox, "create_file", json!({ "file_path": path, "content": "" })), "only `~/`");
    }
    assert_eq!(result_of(&sandbox, "list_files", json!({})), "[No files.]");
}

#[test]
fn a_folder_that_is_named_tilde_is_never_shown_as_the_home_folder() {
    let sandbox = Sandbox::new();
    sandbox.write("~/a", "old");
    assert_eq!(result_of(&sandbox, "list_files", json!({})), "./~/\n./~/a");
    assert_eq!(result_of(&sandbox, "grep", json!({ "search_string": "old" })), "./~/a:1:old");
    let in_home = sandbox.home().join("b");
    for (given, shown) in [("./~/b", "./~/b"), ("~/b", in_home.to_str().unwrap())] {
        let asking = Asking::about(&sandbox, "create_file", json!({ "file_path": given, "content": given }));
        assert!(asking.screen.contains(&format!("write {shown}\n")), "{}", asking.screen);
        asking.answer("y\n");
        assert_eq!(content(&sandbox, shown).unwrap(), given);
    }
}

/// The binary, waiting at a question of a run with `-p`.
struct Asking {
    terminal: Pty,
    screen: String,
    server: Server,
}

impl Asking {
    fn about(sandbox: &Sandbox, tool: &str, arguments: Value) -> Self {
        let server = calling(tool, arguments);
        let terminal = Pty::start(&sandbox.asking(&server.base_url(), "Go"));
        Self { screen: terminal.question(), terminal, server }
    }

    /// Types `keys`, and returns what the model read.
    fn answer(mut self, keys: &str) -> String {
        self.terminal.press(keys);
        assert_eq!(self.terminal.status(), Some(0));
        self.server.requests()[1].said_by("tool").concat()
    }
}

#[test]
fn a_terminal_shows_the_diff_and_only_yes_allows_it() {
    let sandbox = Sandbox::new();
    sandbox.write("a", "old\n");
    let edit = json!({ "file_path": "a", "replacements": [{ "old_str": "old", "new_str": "new" }] });
    for keys in ["n\n", "\n", "yesterday\n", "\u{4}"] {
        assert_error(&Asking::about(&sandbox, "replace_in_file", edit.clone()).answer(keys), "the user said no");
    }
    let asking = Asking::about(&sandbox, "replace_in_file", edit);
    assert!(asking.screen.contains("write a\n  │ @@ -1 +1 @@\n  │ -old\n  │ +new\n  Allow?"), "{}", asking.screen);
    assert_eq!(content(&sandbox, "a").unwrap(), "old\n");
    asking.answer("Y\n");
    assert_eq!(content(&sandbox, "a").unwrap(), "new\n");
}

#[test]
fn a_command_is_shown_inert_and_cannot_read_the_terminal() {
    let sandbox = Sandbox::new();
    let asking = Asking::about(&sandbox, "shell", json!({ "command": "cat # \u{1b}[2K\r\u{202e}x\necho end" }));
    assert!(asking.screen.contains("\n  │ cat # \\u{1b}[2K\\r\\u{202e}x\n  │ echo end\n"), "{}", asking.screen);
    assert_eq!(asking.answer("y\ntyped later\n"), "end\n[Exit status 0.]");
}

#[test]
fn ctrl_c_at_the_question_ends_the_run() {
    let sandbox = Sandbox::new();
    let mut asking = Asking::about(&sandbox, "shell", json!({ "command": "echo > a" }));
    asking.terminal.press("\u{3}");
    assert_eq!(asking.terminal.status(), Some(130));
    assert_eq!(content(&sandbox, "a"), None);
}
