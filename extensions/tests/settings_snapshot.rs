//! This test has a binary to itself, because it changes the settings of the whole process.

use std::sync::Arc;
use std::{env, fs, process};

use hookpoint::{Scope, extension_fn};
use hookpoint_agent::async_trait;
use hookpoint_agent::*;
use hookpoint_extensions as _;
use tokio::sync::Semaphore;
use tokio::task::yield_now;

struct Unused;

#[async_trait]
impl Model for Unused {
    async fn respond(&self, _: &Prompt, _: &mut dyn StreamSink) -> Result<Turn, ModelError> {
        unreachable!()
    }
}

fn set_model(name: &str) {
    let mut settings = Settings::default();
    settings.set("model", name).unwrap();
    set_settings(settings);
}

fn model() -> String {
    get_settings_for_prompt().model.clone().unwrap()
}

#[tokio::test]
async fn each_prompt_keeps_its_own_snapshot_and_none_outlives_its_call() {
    let folder = tempfile::tempdir().unwrap();
    let agent = Arc::new(
        Agent::new(Toolbox::default(), ToolContext::new(folder.path()).unwrap()).with_model("test", Arc::new(Unused)),
    );
    let gate = Arc::new(Semaphore::new(0));
    let waiting = Arc::clone(&gate);
    let slow_section =
        extension_fn!(start = Agent::system_prompt, order = 95, async move |sections: &mut Vec<String>| {
            let before = model();
            waiting.acquire().await.unwrap().forget();
            assert_ne!(before, "panics");
            sections.push(format!("{before} {}", model()));
            if before == "fails" { Err(Error::Cancelled) } else { Ok(()) }
        });
    let scope = Scope::builder().add(slow_section).build().unwrap();

    let mut tasks = Vec::new();
    for name in ["a", "b", "fails", "panics", "cancelled"] {
        set_model(name);
        let agent = Arc::clone(&agent);
        tasks.push(tokio::spawn(scope.attach(async move {
            let last_line = agent.prepare_prompt().await.map(|prompt| prompt.system.lines().last().unwrap().to_owned());
            format!("{last_line:?}, then {}", model())
        })));
        yield_now().await;
    }
    set_model("live");
    assert_eq!(model(), "live", "outside, while five are suspended on this thread");

    tasks[4].abort();
    gate.add_permits(5);
    let mut outcomes = Vec::new();
    for task in tasks {
        outcomes.push(task.await.unwrap_or_else(|error| format!("panicked: {}", error.is_panic())));
        assert_eq!(model(), "live");
    }
    assert_eq!(
        outcomes,
        [
            r#"Ok("a a"), then live"#,
            r#"Ok("b b"), then live"#,
            "Err(Cancelled), then live",
            "panicked: true",
            "panicked: false"
        ]
    );
}

#[tokio::test]
async fn the_built_in_extensions_read_the_snapshot() {
    const NAME: &str = "the_built_in_extensions_read_the_snapshot";
    // The test needs a home folder and live settings of its own, so it runs itself again in another process.
    if env::var_os(NAME).is_none() {
        let home = tempfile::tempdir().unwrap();
        let mut again = process::Command::new(env::current_exe().unwrap());
        let output = again.args(["--exact", NAME]).env(NAME, "").env("HOME", home.path()).output().unwrap();
        let printed = String::from_utf8_lossy(&output.stdout);
        return assert!(printed.contains("1 passed"), "{printed}");
    }
    let home = env::home_dir().unwrap();
    for (path, text) in [
        (".claude/CLAUDE.md", "<rules> @more.md"),
        (".claude/more.md", "<import>"),
        (".claude/skills/a/SKILL.md", "<skill>"),
        ("project/.git/HEAD", ""),
    ] {
        fs::create_dir_all(home.join(path).parent().unwrap()).unwrap();
        fs::write(home.join(path), text).unwrap();
    }
    let context = ToolContext::new(home.join("project")).unwrap().with_user_dir(home.join(".hookpoint"));
    let agent = Agent::new(Toolbox::linked().unwrap(), context);
    let mut generous = Settings::default();
    generous.read_claude_home = true;
    set_settings(generous);

    let change = extension_fn!(start = Agent::system_prompt, order = 0, || set_settings(Settings::default()));
    let scope = Scope::builder().add(change).build().unwrap();
    for is_expected in [true, false] {
        let system = scope.attach(agent.prepare_prompt()).await.unwrap().system;
        assert_eq!(["<rules>", "<import>", "<skill>"].map(|mark| system.contains(mark)), [is_expected; 3], "{system}");
    }
}
