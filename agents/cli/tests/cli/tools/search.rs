use serde_json::json;

use super::result_of;
use crate::support::Sandbox;

#[test]
fn search_and_listing_leave_out_what_git_ignores_however_the_rules_were_saved() {
    for rules in ["target/\n*.log\n", "\u{feff}target/\r\n\r\n*.log\r\n"] {
        let sandbox = Sandbox::new();
        sandbox.write(".gitignore", rules);
        for file in ["src/a.rs", "src/b.log", "target/out", ".git/HEAD"] {
            sandbox.write(file, "hay\nneedle\n");
        }
        for directory in [".", "src"] {
            let found = result_of(&sandbox, "grep", json!({ "search_string": "ne+dle", "directory": directory }));
            assert_eq!(found, "src/a.rs:2:needle");
        }
        assert_eq!(result_of(&sandbox, "list_files", json!({})), ".gitignore\nsrc/\nsrc/a.rs");
    }
}

#[test]
fn rules_above_a_repository_do_not_apply_to_it() {
    let sandbox = Sandbox::new();
    sandbox.write("../.gitignore", "*");
    sandbox.write(".git/HEAD", "");
    sandbox.write("a", "");
    assert_eq!(result_of(&sandbox, "list_files", json!({})), "a");
}

#[test]
fn a_bom_and_crlf_do_not_hide_a_match_and_a_nul_byte_does_not_in_silence() {
    let sandbox = Sandbox::new();
    sandbox.write("a", "\u{feff}word\r\nword\r\nwords\r\n");
    sandbox.write("b", "word\n\0\nword\n");
    let note = "[Stopped at a NUL byte in b, which may be binary. It has a match after that.]";
    assert_eq!(
        result_of(&sandbox, "grep", json!({ "search_string": "^word$" })),
        format!("a:1:word\na:2:word\nb:1:word\n{note}")
    );
    assert_eq!(result_of(&sandbox, "grep", json!({ "search_string": "other" })), "[No matches.]");
}

#[test]
fn many_matches_are_cut_and_an_endless_line_is_skipped_with_a_note() {
    let sandbox = Sandbox::new();
    sandbox.write("a", &"x".repeat(9 << 20));
    sandbox.write("b", &"x\n".repeat(300));
    let found = result_of(&sandbox, "grep", json!({ "search_string": "x" }));
    assert!(found.starts_with("[Skipped the rest of a: it has a line longer than 8 MiB.]\n"), "{found}");
    assert!(found.ends_with("\nb:199:x\n[Cut at 200 lines. Narrow the search.]"), "{found}");
}
