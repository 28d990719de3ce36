//! `points`, `prompt`, `check` and settings, none of which needs a model.

use std::fs;

use serde_json::Value;

use crate::support::{Run, Sandbox};

fn run(sandbox: &Sandbox, arguments: &[&str]) -> Run {
    Run::of(sandbox.command().args(arguments))
}

#[test]
fn points_lists_extensions_in_run_order() {
    let sandbox = Sandbox::new();
    let rows: Value =
        serde_json::from_str(&run(&sandbox, &["points", "Agent::handle_exception", "--json"]).answer()).unwrap();
    let orders = Vec::from_iter(rows[0]["extensions"].as_array().unwrap().iter().map(|extension| &extension["order"]));
    assert_eq!(orders, [40, 50, 90]);
    assert_eq!(rows.as_array().unwrap().len(), 1);

    assert!(run(&sandbox, &["points"]).answer().contains("    end    90 loop_breaker (linked)\n"));
    run(&sandbox, &["points", "nothing"]).assert_failed(2, "no point matches `nothing`");
    assert_eq!(fs::read_dir(sandbox.home()).unwrap().count(), 0);
}

#[test]
fn the_projects_prompt_beats_the_users_and_rules_stay_text() {
    let sandbox = Sandbox::new();
    sandbox.write("../home/.hookpoint/prompts/role.md", "user's role");
    sandbox.write("../home/.hookpoint/prompts/tools.md", "");
    sandbox.write("../home/.hookpoint/prompts/environment.md", "on {{ os }}");
    sandbox.write("../home/.hookpoint/AGENTS.md", "Be brief.");
    sandbox.write(".hookpoint/prompts/Role.md", "\u{feff}project's\r\nrole\r\n\r\n");
    sandbox.write("agents.md", "\u{feff}Keep {{ 1 + 1 }}\r\nas it is.\r\n");

    let (home, project, os) = (sandbox.home(), sandbox.working_dir(), std::env::consts::OS);
    let (home, project) = (home.display(), project.display());
    assert_eq!(
        run(&sandbox, &["prompt"]).answer(),
        format!(
            "project's\nrole\n\n# Rules from {home}/.hookpoint/AGENTS.md\n\nBe brief.\n\n\
             # Rules from {project}/agents.md\n\nKeep {{{{ 1 + 1 }}}}\nas it is.\n\non {os}\n"
        )
    );
}

#[cfg(unix)]
#[test]
fn a_project_cannot_link_a_file_from_elsewhere_into_the_prompt() {
    let sandbox = Sandbox::new();
    sandbox.write("../home/private", "secret");
    sandbox.write("CLAUDE.md", "shared rules");
    let link = sandbox.working_dir().join("AGENTS.md");

    std::os::unix::fs::symlink("CLAUDE.md", &link).unwrap();
    assert!(run(&sandbox, &["prompt"]).answer().contains("shared rules"));
    fs::remove_file(&link).unwrap();
    std::os::unix::fs::symlink(sandbox.home().join("private"), &link).unwrap();
    run(&sandbox, &["prompt"]).assert_failed(2, "AGENTS.md: it is a link that leads out of the project");
}

#[test]
fn a_template_that_never_ends_is_stopped() {
    let sandbox = Sandbox::new();
    sandbox.write(
        ".hookpoint/prompts/role.md",
        "{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}",
    );
    run(&sandbox, &["prompt"]).assert_failed(2, "prompts/role.md");
}

#[test]
fn check_reports_every_fault_with_its_file() {
    let sandbox = Sandbox::new();
    assert_eq!(run(&sandbox, &["check"]).answer(), "No faults.\n");

    sandbox.write("../home/.hookpoint/settings.toml", "max_iteration = 5\nretry_delay_ms = 'soon'\n");
    sandbox.write(".hookpoint/prompts/rolle.md", "");
    sandbox.write(".hookpoint/prompts/summary.md", "{% if %}");
    fs::write(sandbox.working_dir().join("AGENTS.md"), b"caf\xe9").unwrap();

    let checked = run(&sandbox, &["check", "--set", "max_iterations=0"]);
    let expected = [
        "settings.toml: there is no setting `max_iteration`; the nearest is `max_iterations`",
        "settings.toml: `retry_delay_ms`: invalid type",
        "--set max_iterations=0: `max_iterations`: invalid value",
        "rolle.md: it overrides no built-in prompt",
        "summary.md:1",
        "AGENTS.md: it is not UTF-8 text",
    ];
    assert_eq!(
        (checked.status, &*checked.stderr, checked.stdout.lines().count()),
        (Some(2), "error: 6 faults\n", 6),
        "{checked:?}"
    );
    checked.stdout.lines().zip(expected).for_each(|(line, fault)| assert!(line.contains(fault), "{line}"));
}

#[test]
fn faulty_settings_stop_a_run() {
    let sandbox = Sandbox::new();
    for (settings, cause) in [
        ("\n\nmodel = openai/x", "settings.toml: line 3"),
        ("version = 2", "only `version = 1`"),
        ("model = 'a'\nMODEL = 'b'", "set twice"),
    ] {
        sandbox.write("../home/.hookpoint/settings.toml", settings);
        run(&sandbox, &["-p", "hi"]).assert_failed(2, cause);
    }
}

#[test]
fn a_new_plugin_that_is_named_like_a_built_in_extension_leaves_it_in_place() {
    let sandbox = Sandbox::new();
    sandbox.write("AGENTS.md", "Use tabs.");
    let run = |arguments: &[&str]| Run::of(&mut crate::plugins::hookpoint(&sandbox, arguments)).answer();
    assert!(run(&["plugins", "new", "rules", "load_prompt"]).ends_with("/_50_my_rules.py\n"));
    assert!(run(&["prompt"]).contains("Use tabs."));
}
