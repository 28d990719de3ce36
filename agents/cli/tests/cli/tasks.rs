//! Tasks and schedulers, as real processes. Due times lie in the past, so no test has to wait.

use std::collections::BTreeSet;
use std::fs;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use hookpoint_agent::{Schedule, Store, TaskSpec, TaskState};
use jiff::Timestamp;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::support::{Reply, Run, Sandbox, Server, eventually, finish, text};

fn task(sandbox: &Sandbox, arguments: &[&str]) -> Run {
    Run::of(sandbox.command().env("TZ", "Europe/Paris").arg("task").args(arguments))
}

fn shown(sandbox: &Sandbox, name: &str) -> Value {
    serde_json::from_str(&task(sandbox, &["show", name, "--json"]).answer()).unwrap()
}

pub fn store(sandbox: &Sandbox) -> Store {
    Store::open(&sandbox.home().join(".hookpoint")).unwrap()
}

/// Adds tasks whose one occurrence has passed. Each one's prompt is its name.
pub fn add_due(sandbox: &Sandbox, server: &Server, names: impl IntoIterator<Item = impl ToString>) {
    let store = store(sandbox);
    for name in names {
        let mut spec = TaskSpec::default();
        (spec.name, spec.prompt, spec.yes, spec.working_dir) =
            (name.to_string(), name.to_string(), true, sandbox.working_dir());
        (spec.model, spec.base_url) = (Some("openai/x".into()), Some(server.base_url()));
        spec.schedule = Schedule::parse(None, &["2001-01-01T00:00Z".into()], None, Timestamp::UNIX_EPOCH).unwrap();
        store.add_task(spec, Timestamp::UNIX_EPOCH).unwrap();
    }
}

/// A background process, which is killed when this is dropped.
struct Background(Child);

impl Background {
    fn scheduler(sandbox: &Sandbox) -> Self {
        Self(sandbox.command().arg("scheduler").current_dir(sandbox.home()).stderr(Stdio::null()).spawn().unwrap())
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[test]
fn times_are_read_in_the_local_or_given_zone_and_listed_as_a_table() {
    let sandbox = Sandbox::new();
    assert!(task(&sandbox, &["list"]).answer().starts_with("No tasks."));
    task(&sandbox, &["add", "local", "--prompt", "a", "--at", "2927-01-05 09:00", "2927-01-04T12:00:00-05:00"])
        .answer();
    task(&sandbox, &["add", "tokyo", "--prompt", "a", "--at", "2927-01-05 09:00", "--tz", "Asia/Tokyo"]).answer();
    task(&sandbox, &["add", "weekly", "--prompt", "a", "--cron", "0 9 * * 1"]).answer();
    task(&sandbox, &["disable", "weekly"]).answer();
    task(&sandbox, &["add", "set", "--prompt", "a", "--set=max_iterations=1"]).assert_failed(2, "keeps no --set");

    assert_eq!(shown(&sandbox, "local")["schedule"]["times"], json!(["2927-01-04T17:00:00Z", "2927-01-05T08:00:00Z"]));
    assert_eq!(shown(&sandbox, "tokyo")["next_run"], "2927-01-05T00:00:00Z");
    let table = "\
NAME    STATE     SCHEDULE                  NEXT RUN              LAST RUN  LAST RESULT
local   idle      2 planned times           2927-01-04 18:00 CET  -         -
tokyo   idle      once                      2927-01-05 01:00 CET  -         -
weekly  disabled  0 9 * * 1 (Europe/Paris)  -                     -         -
";
    assert_eq!(task(&sandbox, &["list"]).answer(), table);
    task(&sandbox, &["run", "weekly"]).assert_failed(2, "is disabled");
    task(&sandbox, &["enable", "weekly"]).answer();
    assert!(shown(&sandbox, "weekly")["next_run"].is_string());
    task(&sandbox, &["remove", "weekly"]).answer();
    task(&sandbox, &["show", "weekly"]).assert_failed(2, "there is no task `weekly`");
}

#[test]
fn a_bad_schedule_or_name_is_refused_with_its_cause() {
    let sandbox = Sandbox::new();
    task(&sandbox, &["add", "taken", "--prompt", "a"]).answer();
    for (arguments, cause) in [
        (&["t", "--cron", "61 * * * *"][..], "the cron expression `61 * * * *`: "),
        (&["t", "--cron", "0 0 30 2 *"], "never matches"),
        (&["t", "--cron", "* * * * *", "--tz", "Mars/Olympus"], "no time zone `Mars/Olympus`"),
        (&["t", "--at", "2001-01-01 09:00"], "is in the past"),
        (&["t", "--at", "05/01/2927"], "neither RFC 3339 nor like"),
        (&["t", "--at", "2099-03-29 02:30"], "when the clocks change"),
        (&["a b"], "a task's name"),
        (&["taken"], "already is a task"),
    ] {
        task(&sandbox, &[&["add", "--prompt", "a"], arguments].concat()).assert_failed(2, cause);
    }
}

#[test]
fn a_failed_run_is_recorded_and_carrying_its_session_on_clears_the_error() {
    let usage = json!({ "choices": [], "usage": { "prompt_tokens": 7, "completion_tokens": 2 } });
    let sandbox = Sandbox::new();
    let server = Server::scripted([
        Reply::stream([text("first"), finish("stop"), usage]),
        Reply::error(400, "bad"),
        Reply::answer("fixed"),
    ]);
    task(&sandbox, &["add", "t", "--prompt", "--go\n\"on\"", "--model", "openai/x", "--base-url", &server.base_url()])
        .answer();
    assert_eq!(task(&sandbox, &["run", "t"]).answer(), "first\n");
    task(&sandbox, &["run", "t"]).assert_failed(1, "HTTP 400");

    let failed = shown(&sandbox, "t");
    assert!(failed["state"] == "error" && failed["last_result"].as_str().unwrap().contains("HTTP 400"), "{failed}");
    assert_eq!(
        failed["runs"][1]["outcome"],
        json!({ "succeeded": true, "text": "first", "usage": { "input_tokens": 7, "cached_tokens": 0, "output_tokens": 2 } })
    );

    Run::of(sandbox.asking(&server.base_url(), "again").args(["--session", failed["session"].as_str().unwrap()]))
        .answer();
    assert_eq!(server.requests()[2].said_by("user")[0], "--go\n\"on\"");
    let fixed = shown(&sandbox, "t");
    assert_eq!((&fixed["state"], &fixed["last_result"]), (&json!("idle"), &json!("fixed")));
}

#[test]
fn listing_fires_nothing_and_once_runs_each_task_in_its_own_folder() {
    let (sandbox, server) = (Sandbox::new(), Server::new(|_| Reply::answer("ok")));
    sandbox.write("AGENTS.md", "RULES OF THE TASK");
    sandbox.write("../other/AGENTS.md", "RULES OF THE SCHEDULER");
    add_due(&sandbox, &server, 0..6);
    task(&sandbox, &["list"]).answer();
    shown(&sandbox, "0");
    assert!(server.requests().is_empty());

    for runs in [6, 0] {
        let run = Run::of(
            sandbox.command().args(["scheduler", "--once"]).current_dir(sandbox.working_dir().join("../other")),
        );
        assert_eq!((run.status, run.stderr.matches("answered: ok").count()), (Some(0), runs), "{run:?}");
    }
    assert!(server.requests().iter().all(|request| request.said_by("system")[0].contains("RULES OF THE TASK")));
}

#[test]
fn a_run_ends_with_its_scheduler_however_that_ends() {
    for (signal, result) in [(Signal::TERM, "interrupted"), (Signal::KILL, "its process died")] {
        let sandbox = Sandbox::new();
        let server =
            Server::scripted([Reply::tool_call("shell", json!({ "command": "echo $$ $PPID > pids; exec sleep 60" }))]);
        add_due(&sandbox, &server, ["t"]);
        let mut scheduler = Background::scheduler(&sandbox);
        let pids = || fs::read_to_string(sandbox.working_dir().join("pids")).unwrap_or_default();
        eventually(|| pids().ends_with('\n'));

        kill_process(Pid::from_child(&scheduler.0), signal).unwrap();
        assert_eq!(scheduler.0.wait().unwrap().success(), signal == Signal::TERM);
        for pid in pids().split_whitespace() {
            eventually(|| {
                matches!(
                    Run::of(Command::new("ps").args(["-o", "stat=", "-p", pid])).stdout.chars().next(),
                    None | Some('Z')
                )
            });
        }
        Run::of(sandbox.command().args(["scheduler", "--once"])).answer();
        let task = store(&sandbox).task_named("t").unwrap().unwrap();
        assert_eq!(
            (task.state, task.last_result.unwrap(), server.requests().len()),
            (TaskState::Error, result.into(), 1)
        );
    }
}

#[test]
fn four_schedulers_that_are_killed_at_random_run_each_occurrence_at_most_once() {
    let (sandbox, server) = (Sandbox::new(), Server::new(|_| Reply::answer("ok")));
    add_due(&sandbox, &server, 0..500);
    let (store, mut random) = (store(&sandbox), fastrand::Rng::with_seed(6));
    let mut schedulers = [(); 4].map(|()| Background::scheduler(&sandbox));
    for _ in 0..2_000 {
        if store.due_tasks(Timestamp::now(), 1).unwrap().is_empty() {
            break;
        }
        std::thread::sleep(Duration::from_millis(random.u64(50..400)));
        schedulers[random.usize(..4)] = Background::scheduler(&sandbox);
    }
    eventually(|| store.tasks().unwrap().iter().all(|task| task.last_run.is_some()));

    let asked = Vec::from_iter(server.requests().iter().map(|request| request.said_by("user").concat()));
    assert_eq!(BTreeSet::from_iter(&asked).len(), asked.len(), "one ran twice");
    let mut outcomes = BTreeSet::new();
    for task in store.tasks().unwrap() {
        let [run] = &store.task_runs(&task).unwrap()[..] else { panic!("{task:?}") };
        assert!(task.state == TaskState::Error || asked.contains(&task.spec.name));
        outcomes.insert(run.outcome.clone().unwrap().text);
    }
    assert_eq!(Vec::from_iter(outcomes), ["its process died", "ok"]);
}

#[test]
fn the_agent_manages_tasks_with_approval_and_gives_them_no_more_than_it_has() {
    let sandbox = Sandbox::new();
    let manage = |arguments: Value, yes: bool| {
        let server = Server::scripted([Reply::tool_call("manage_tasks", arguments), Reply::answer("Done")]);
        Run::of(sandbox.asking(&server.base_url(), "Go").args(yes.then_some("--yes"))).answer();
        server.requests().last().unwrap().said_by("tool").concat()
    };
    let add = json!({ "action": "add", "name": "t", "prompt": "go", "cron": "0 9 * * *", "time_zone": "UTC" });
    assert!(manage(add.clone(), false).contains("--yes would allow it"));
    assert!(manage(add, true).starts_with("Added."));
    assert_eq!((&shown(&sandbox, "t")["yes"], &shown(&sandbox, "t")["model"]), (&json!(false), &json!("openai/local")));
    assert!(manage(json!({ "action": "list" }), false).contains("0 9 * * * (UTC)"));
    assert_eq!(manage(json!({ "action": "remove", "name": "t" }), true), "Removed.");

    let of_the_task =
        Server::scripted([Reply::tool_call("shell", json!({ "command": "touch ran" })), Reply::answer("refused")]);
    task(&sandbox, &["add", "u", "--prompt", "go", "--model", "openai/x", "--base-url", &of_the_task.base_url()])
        .answer();
    assert_eq!(manage(json!({ "action": "run", "name": "u" }), true), "refused");
    assert!(!sandbox.working_dir().join("ran").exists());

    // A yes at the terminal approves one call, which is not enough to give a new task --yes.
    let server = Server::scripted([
        Reply::tool_call("manage_tasks", json!({ "action": "add", "name": "v", "prompt": "go", "approve_all": true })),
        Reply::answer("Done"),
    ]);
    let mut terminal = crate::support::Pty::start(&sandbox.asking(&server.base_url(), "Go"));
    terminal.answer("y");
    assert_eq!(terminal.status(), Some(0));
    assert!(server.requests()[1].said_by("tool")[0].contains("which this run has not"));
}

#[test]
fn a_new_task_shows_its_next_three_runs_and_either_day_field_matches() {
    let sandbox = Sandbox::new();
    let add = |name, more: &[&str]| {
        task(&sandbox, &[&["add", name, "--prompt", "p", "--cron", "0 14 */10 * 1"], more].concat()).answer()
    };
    let shown = add("a", &["--tz", "Asia/Tokyo"]);
    assert_eq!(shown.split_once("Next runs:").unwrap().1.matches("14:00:00 JST").count(), 3, "{shown}");
    assert_eq!(
        serde_json::from_str::<Value>(&add("b", &["--json"])).unwrap()[0]["next_runs"].as_array().unwrap().len(),
        3
    );

    let now: Timestamp = "2027-01-01T15:00:00Z".parse().unwrap();
    let schedule = Schedule::parse(Some("0 14 */10 * 1"), &[], Some("UTC"), now).unwrap();
    let runs = std::iter::successors(Some(now), |run| schedule.next_after(*run).unwrap()).skip(1).take(4);
    assert_eq!(
        Vec::from_iter(runs.map(|run| run.strftime("%a %d").to_string())),
        ["Mon 04", "Mon 11", "Mon 18", "Thu 21"]
    );
}

fn add_with(sandbox: &Sandbox, server: &Server, flags: &[&str]) {
    let url = server.base_url();
    task(sandbox, &[&["add", "t", "--prompt", "Go", "--model", "openai/x", "--base-url", &url], flags].concat())
        .answer();
}

#[test]
fn a_run_has_its_tasks_rules_and_its_record_names_what_was_refused() {
    let calls =
        ["touch a", "touch b", "mkdir c"].map(|command| Reply::tool_call("shell", json!({ "command": command })));
    let (sandbox, server) = (Sandbox::new(), Server::scripted(calls.into_iter().chain([Reply::answer("Done.")])));
    task(&sandbox, &["add", "t", "--prompt", "Go", "--deny", "shell("]).assert_failed(2, "lacks its `)`");
    add_with(&sandbox, &server, &["--allow", "shell(touch *)", "--deny", "shell(touch b)"]);
    let run = task(&sandbox, &["run", "t"]);
    assert!(run.stdout == "Done.\n" && run.stderr.matches("a call was refused: shell: ").count() == 2, "{run:?}");
    assert_eq!(["a", "b", "c"].map(|path| sandbox.working_dir().join(path).exists()), [true, false, false]);
    assert!(task(&sandbox, &["show", "t"]).answer().contains("answered with 2 calls refused"));
}

#[test]
fn each_run_of_a_fresh_task_has_a_new_session() {
    let (sandbox, server) = (Sandbox::new(), Server::new(|_| Reply::answer("Done.")));
    add_with(&sandbox, &server, &["--fresh"]);
    (0..2).for_each(|_| drop(task(&sandbox, &["run", "t"]).answer()));
    assert_eq!(server.requests()[1].said_by("user"), ["Go"]);
    assert_eq!(Run::of(sandbox.command().args(["session", "list"])).answer().lines().count(), 3);
}

#[test]
fn a_run_is_ended_at_its_timeout() {
    let sleep = Reply::tool_call("shell", json!({ "command": "sleep 600", "timeout": 600 }));
    let (sandbox, server) = (Sandbox::new(), Server::scripted([sleep]));
    add_with(&sandbox, &server, &["--yes", "--timeout", "1s"]);
    task(&sandbox, &["run", "t"]).assert_failed(1, "it was ended at its timeout of 1 s");
    assert_eq!(shown(&sandbox, "t")["state"], "error");
}
