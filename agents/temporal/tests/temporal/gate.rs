//! What a worker refuses, and what stays out of Temporal.

use std::fs;
use std::os::unix::fs::symlink;

use crate::support::{Cluster, Run};

const KEY: &str = "sk-0123456789abcdefghij";

#[test]
fn a_worker_runs_only_what_its_flags_permit() {
    let cluster = Cluster::start();
    fs::create_dir(cluster.path("project/inner")).unwrap();
    fs::create_dir(cluster.path("project-2")).unwrap();
    symlink(cluster.path("project-2"), cluster.path("project/link")).unwrap();
    let path = |relative| cluster.path(relative).to_str().unwrap().to_owned();
    let other_url = cluster.model.base_url().replace("/v1", "/other");
    let _strict = cluster.worker(&[]);
    let permits = ["--permit-allow", "shell(echo *)", "--permit-base-url", &other_url, "--permit-command", "help"];
    let _lenient = cluster.worker(&[&["--queue", "lenient"], &permits[..]].concat());

    let mut count = 0;
    let mut try_on = |queue: &str, prompt: &str, options: &[&str]| {
        count += 1;
        cluster.add(&format!("t{count}"), prompt, &[&["--queue", queue], options].concat());
        cluster.run(&["task", "run", &format!("t{count}")])
    };
    for folder in ["project-2", "project/link", "project/..", "absent"] {
        try_on("hookpoint", "x", &["--folder", &path(folder)]).assert_failed(1, "in no --folder of this worker");
    }
    for (prompt, options, cause) in [
        ("x", &["--yes"][..], "without --permit-yes"),
        ("x", &["--allow", "shell(echo *)"], "without --permit-allow"),
        ("x", &["--base-url", &other_url], "without --permit-base-url"),
        ("x", &["--model", "replay/file"], "is a recording"),
        ("x", &["--model", "ollama/other", "--base-url", &cluster.model.base_url()], "without --permit-base-url"),
        ("/set model other", &[], "without --permit-command set"),
    ] {
        try_on("hookpoint", prompt, options).assert_failed(1, cause);
    }
    // With no key, this provider would send nothing even if the worker let it through.
    try_on("hookpoint", "x", &["--model", "anthropic/other"]).assert_failed(1, "would not use the `base_url`");
    try_on("lenient", "x", &["--yes"]).assert_failed(1, "without --permit-yes");
    try_on("lenient", "x", &["--allow", "shell"]).assert_failed(1, "without --permit-allow");
    assert_eq!(cluster.times_asked("x"), 0);

    assert_eq!(try_on("hookpoint", "y", &["--folder", "inner", "--model", "openai/local"]).answer(), "heard: y\n");
    assert!(try_on("hookpoint", "shell touch made", &[]).stderr.contains("a call was refused"));
    assert!(!cluster.path("project/made").exists());
    assert!(try_on("lenient", "shell echo allowed", &["--allow", "shell(echo *)"]).answer().contains("allowed"));
    assert!(try_on("lenient", "/help", &[]).answer().contains("/tasks"));
    try_on("lenient", "z", &["--base-url", &other_url]).answer();
    assert_eq!(cluster.model.requests().last().unwrap().path, "/other/chat/completions");
}

#[test]
fn no_key_goes_into_temporal_and_a_long_answer_is_cut() {
    let cluster = Cluster::start();
    let temporal_key = "temporal-9876543210";
    let with_keys = |args: &[&str]| {
        let mut command = cluster.command(args);
        command.envs([("OPENAI_API_KEY", KEY), ("TEMPORAL_API_KEY", temporal_key), ("TEMPORAL_TLS", "false")]);
        command
    };
    for key in [KEY, temporal_key] {
        Run::of(&mut with_keys(&["task", "add", "a", "-p", &format!("use {key}")]))
            .assert_failed(2, "holds an API key");
    }
    cluster
        .run(&["task", "add", "a", "-p", "x", "--base-url", "http://me:pw@127.0.0.1/v1"])
        .assert_failed(2, "may be a key");

    let _worker = cluster.worker_of(&mut with_keys(&["--permit-yes"]));
    fs::write(cluster.path("project/keys"), format!("{KEY} {temporal_key}")).unwrap();
    cluster.add("leak", "shell cat keys; echo \" variables: $(env | grep -c ^TEMPORAL_)\"", &["--yes"]);
    assert!(cluster.run(&["task", "run", "leak"]).answer().contains("[masked] [masked] variables: 0"));

    cluster.add("long", "repeat 700000 é\"\u{1}", &[]);
    let outcome = cluster.json(&["task", "run", "long"]);
    assert!((190_000..256_000).contains(&outcome.to_string().len()));
    assert!(outcome["text"].as_str().unwrap().ends_with("more bytes are in the session on the worker]"));

    let files = ["temporal.db", "temporal.db-wal"].map(|name| fs::read(cluster.path(name)).unwrap_or_default());
    let stored = String::from_utf8_lossy(&files.concat()).into_owned();
    assert!(stored.contains("[masked] [masked]") && !stored.contains(KEY) && !stored.contains(temporal_key));
}
