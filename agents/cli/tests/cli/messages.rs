//! A message leads with the cause, and suggests only what is close.

use crate::support::{Run, Sandbox};

const USER: &str = "../home/.hookpoint";

fn run(sandbox: &Sandbox, arguments: &[&str]) -> Run {
    Run::of(sandbox.command().args(arguments))
}

#[test]
fn what_a_word_processor_or_a_chat_put_into_a_file_is_named() {
    let json = [
        ("{\n“a”: 1\n}", "line 2", "curly quotes"),
        ("{\n\"a\": \"b”, \"c\": \"d\"\n}", "line 2", "curly quotes"),
        ("{\n\"a\": ‘b’\n}", "line 2", "curly quotes"),
        ("{\n\"a\":\u{200b}1\n}", "line 2", "invisible character (U+200B)"),
        ("{\n\"a\"：1\n}", "line 2", "full-width `：`"),
        ("```json\n{}\n```\n", "line 1", "Markdown fence"),
        ("{}\n```\n", "line 2", "Markdown fence"),
    ];
    let toml = [
        ("\nmodel = “a/b”\n", "line 2", "curly quotes"),
        ("model = \"a/b”\n", "line 1", "curly quotes"),
        ("\nmodel\u{a0}= 'a/b'\n", "line 2", "no-break space"),
        ("```toml\nmodel = 'a/b'\n```\n", "line 1", "Markdown fence"),
    ];
    let skill = [("```markdown\n---\nname: a\ndescription: b\n---\n```\n", "SKILL.md", "Markdown fence")];
    for (file, cases) in [
        ("models.json", &json[..]),
        ("mcp_servers.json", &json),
        ("agents/a.json", &json),
        ("settings.toml", &toml),
        ("skills/a/SKILL.md", &skill),
    ] {
        for (text, line, cause) in cases {
            let sandbox = Sandbox::new();
            sandbox.write(&format!("{USER}/{file}"), text);
            let check = run(&sandbox, &["check"]);
            assert!([file, line, cause].iter().all(|part| check.stdout.contains(part)), "{text:?}: {check:?}");
        }
    }
}

#[test]
fn curly_quotes_inside_text_are_not_blamed_for_another_mistake() {
    let sandbox = Sandbox::new();
    sandbox.write(&format!("{USER}/models.json"), "{ \"a\": \"\\\" “b”\" \"c\": 1 } // it’s mine");
    let check = run(&sandbox, &["check"]);
    assert!(check.stdout.contains("expected comma") && !check.stdout.contains("curly"), "{check:?}");
}

#[test]
fn a_file_that_does_not_parse_comes_before_the_name_that_it_may_hold() {
    for (file, flag) in [("agents/mine.json", "--agent"), ("models.json", "--model")] {
        let sandbox = Sandbox::new();
        sandbox.write(&format!("{USER}/{file}"), "{ name: 'clerk' oops }");
        let failed = run(&sandbox, &[flag, "clerk", "-p", "Hi"]);
        failed.assert_failed(2, &format!("{file}: expected comma"));
        assert!(failed.stderr.find(file) < failed.stderr.find("clerk"), "{failed:?}");
    }
}

#[test]
fn a_name_that_is_like_no_other_gets_no_suggestion() {
    let sandbox = Sandbox::new();
    for (arguments, cause) in [
        (&["-p", "/vim"][..], "there is no command /vim"),
        (&["-p", "/set colour 1"], "there is no setting `colour`"),
        (&["-p", "/mcp logs github"], "there is no MCP server `github`"),
        (&["--agent", "clerk", "-p", "Hi"], "there is no agent `clerk`"),
    ] {
        let failed = run(&sandbox, arguments);
        failed.assert_failed(2, cause);
        assert!(!failed.stderr.contains("nearest"), "{failed:?}");
    }
    let agent =
        "{ name: 'a', description: 'd', system_prompt: 's', tools: ['fly'], hue: 1, model_settings: { hue: 1 } }";
    sandbox.write(".hookpoint/agents/a.json", agent);
    let faults = run(&sandbox, &["check"]).stdout;
    assert!(faults.lines().count() == 3 && !faults.contains("nearest"), "{faults}");
    run(&sandbox, &["--agent", "plan", "-p", "Hi"]).assert_failed(2, "the nearest is `planning`");
}
