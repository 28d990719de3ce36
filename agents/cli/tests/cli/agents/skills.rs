use serde_json::json;

use super::{USER, agent, prompt_of, run};
use crate::support::{Reply, Run, Sandbox, Server};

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
        ("---\nname: x\n---\n", "needs `description`"),
        ("---\nname: x\n", "no `---` line closes it"),
        ("---\ndisable-model-invocation: maybe\n---\nText", "must be true or false"),
        ("---\nname: x\nNAME: y\n---\n", "`name` is given twice"),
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

fn skill(description: &str) -> String {
    format!("---\ndescription: {description}\n---\nDo $ARGUMENTS.")
}

#[test]
fn skills_are_found_wherever_other_agents_keep_them_and_check_names_the_rest() {
    let sandbox = Sandbox::new();
    let places = [
        (".hookpoint/skills/ops/deploy/SKILL.md", "deploy"),
        (".hookpoint/skills/flat.md", "flat"),
        (".claude/skills/theirs/Skill.MD", "theirs"),
        (".agents/skills/shared/SKILL.md", "shared"),
        ("../home/.agents/skills/personal/SKILL.md", "personal"),
    ];
    places.iter().for_each(|(path, _)| sandbox.write(path, &skill("Fixes #12: fast")));
    sandbox.write(".claude/skills/deploy/SKILL.md", &skill("Loses"));
    sandbox.write(".hookpoint/skills/ops/deploy/references/more.md", &skill("Is part of a skill"));
    sandbox.write(".hookpoint/skills/README.md", "About these.");
    std::os::unix::fs::symlink("..", sandbox.working_dir().join(".hookpoint/skills/ops/cycle")).unwrap();
    let system = prompt_of(&sandbox, "coding").0;
    assert!(places.iter().all(|(_, name)| system.contains(&format!("\n- {name}: Fixes #12: fast\n"))), "{system}");
    assert!(!system.contains("Loses") && !system.contains("Is part"), "{system}");
    assert_eq!(run(&sandbox, &["check"]).answer(), "No faults.\n");

    let strays = ["skills/ops/misnamed", "skills/packed.zip", "commands/review.toml"];
    [".hookpoint/skills/ops/misnamed/SKILL.txt", ".hookpoint/skills/packed.zip", ".hookpoint/commands/review.toml"]
        .iter()
        .for_each(|path| sandbox.write(path, "x"));
    let report = run(&sandbox, &["check"]).stdout;
    assert!(
        report.lines().count() == 3 && strays.iter().all(|stray| report.contains(&format!("{stray}: it is not used"))),
        "{report}"
    );
}

#[test]
fn a_skill_may_be_for_the_user_alone_or_for_the_model_alone() {
    let sandbox = Sandbox::new();
    sandbox.write(".hookpoint/skills/deploy/SKILL.md", &skill("Ships\ndisable-model-invocation: true"));
    sandbox.write(".hookpoint/skills/lore/SKILL.md", &skill("Knows\nuser-invocable: false"));
    let server =
        Server::scripted([Reply::tool_call("activate_skill", json!({ "skill_name": "deploy" })), Reply::answer("ok")]);
    sandbox.ask(&server.base_url(), "/deploy it now").answer();
    let last = server.requests().pop().unwrap();
    assert!(last.said_by("user")[0].starts_with("Do it now.\n") && !last.said_by("system")[0].contains("Ships"));
    assert!(last.said_by("tool")[0].ends_with("the skills are: lore"));
    let help = run(&sandbox, &["-p", "/help"]).answer();
    assert!(help.contains("/deploy") && !help.contains("/lore"), "{help}");
}

#[test]
fn a_skill_can_name_its_own_folder() {
    let sandbox = Sandbox::new();
    sandbox.write(".claude/skills/a/SKILL.md", "---\ndescription: A\n---\nRun ${CLAUDE_SKILL_DIR}/go.sh now.");
    let server = Server::scripted([Reply::answer("ok")]);
    sandbox.ask(&server.base_url(), "/a").answer();
    let request = server.requests().pop().unwrap();
    let said = &request.said_by("user")[0];
    assert!(said.contains(".claude/skills/a/go.sh now.") && !said.contains("CLAUDE_SKILL_DIR"), "{said}");
}

#[test]
fn a_users_skill_reads_its_own_files_and_no_others() {
    let sandbox = Sandbox::new();
    for (path, text) in [("skills/a/SKILL.md", &*skill("A")), ("skills/a/notes.md", "NOTES"), ("private", "PRIVATE")] {
        sandbox.write(&format!("{USER}/{path}"), text);
    }
    std::os::unix::fs::symlink("../../private", sandbox.home().join(".hookpoint/skills/a/link")).unwrap();
    let read = |file| Reply::tool_call("read_file", json!({ "file_path": format!("~/.hookpoint/skills/a/{file}") }));
    let server = Server::scripted([read("notes.md"), read("../../private"), read("link"), Reply::answer("ok")]);
    Run::of(&mut sandbox.asking(&server.base_url(), "go"));
    let last = server.requests().pop().unwrap();
    assert!(last.said_by("tool")[0] == "NOTES" && !last.body.to_string().contains("PRIVATE"), "{last:?}");
}

#[test]
fn a_command_may_be_in_a_subfolder_or_have_a_dot_and_a_path_is_still_a_message() {
    let sandbox = Sandbox::new();
    sandbox.write(".hookpoint/commands/git/commit.md", "---\nargument-hint: [type] [scope]\n---\n$1($2)");
    sandbox.write(".hookpoint/commands/git/help.md", "Not the built-in one.");
    sandbox.write(".hookpoint/commands/spec.plan.md", "Plan $ARGUMENTS[0].");
    let server = Server::new(|request| Reply::answer(request.said_by("user")[0]));
    let sent = ["/git:commit fix cli", "/commit a b", "/spec.plan x", "/swap.img is big"]
        .map(|line| sandbox.ask(&server.base_url(), line).answer());
    assert_eq!(sent, ["fix(cli)\n", "a(b)\n", "Plan x.\n", "/swap.img is big\n"]);
    assert!(sandbox.ask(&server.base_url(), "/help").answer().contains("/git:help"));
}

#[test]
fn a_backslash_in_an_agents_prompt_stays() {
    let sandbox = Sandbox::new();
    sandbox.write(
        ".hookpoint/agents/a.json",
        r#"{ name: "a", description: "d", tools: [], system_prompt: "Match \d+\.py\b" }"#,
    );
    assert!(prompt_of(&sandbox, "a").0.starts_with(r"Match \d+\.py\b"));
}
