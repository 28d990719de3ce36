use serde_json::json;

use super::{USER, agent, prompt_of, run};
use crate::support::{Reply, Sandbox, Server};

#[test]
fn only_the_front_matter_is_in_the_prompt_until_the_skill_is_activated() {
    let sandbox = Sandbox::new();
    assert!(!prompt_of(&sandbox, "coding").1.contains(&"activate_skill".to_owned()));
    sandbox.write(&format!("{USER}/skills/a/SKILL.md"), "---\nname: release\ndescription: The user's\n---\nOld.");
    let file = "\u{feff}\r\n---\r\nName: release\r\ndescription: >\r\n  Cuts a\r\n  release\r\ntags: [a]\r\n---\r\nTag it.\r\n---\r\nPush.";
    sandbox.write(".hookpoint/skills/b/skill.md", file);

    let activate = |name| Reply::tool_call("activate_skill", json!({ "skill_name": name }));
    let server = Server::scripted([activate("../a"), activate("release"), Reply::answer("ok")]);
    sandbox.ask(&server.base_url(), "go").answer();
    let last = server.requests().pop().unwrap();
    let (system, results) = (last.said_by("system")[0], last.said_by("tool"));
    assert!(system.contains("\n- release: Cuts a release\n") && !system.contains("Tag it"), "{system}");
    assert!(results[0].ends_with("the skills are: release"), "{results:?}");
    assert!(results[1].starts_with("Tag it.\n---\nPush.\n") && results[1].ends_with("skills/b."), "{results:?}");

    sandbox.write(".hookpoint/agents/a.json", &agent("a", json!({ "tools": ["grep"] })));
    assert!(!prompt_of(&sandbox, "a").0.contains("release"));
}

#[test]
fn a_faulty_skill_is_named_and_leaves_the_others_working() {
    let cases = [
        ("No front matter.", "needs `name`"),
        ("---\nname: x\n---\n", "needs `description`"),
        ("---\nname: x\n", "no `---` line closes it"),
        ("---\nname: x\ndescription: a: b\n---\n", "line 3"),
        ("---\nname: x\nNAME: y\n---\n", "`NAME` is given twice"),
    ];
    for (file, cause) in cases {
        let sandbox = Sandbox::new();
        sandbox.write(".hookpoint/skills/bad/SKILL.md", file);
        sandbox.write(".hookpoint/skills/good/SKILL.md", "---\nname: good\ndescription: Works\n---\n");
        let prompt = run(&sandbox, &["prompt"]);
        assert!(prompt.stdout.contains("- good: Works"), "{prompt:?}");
        for text in [prompt.stderr, run(&sandbox, &["check"]).stdout] {
            assert!(text.contains("bad/SKILL.md") && text.contains(cause), "{text}");
        }
    }
}
