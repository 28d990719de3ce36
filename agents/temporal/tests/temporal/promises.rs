//! The scheduler's promises, with workers and servers that die.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Cluster, Process, eventually, seconds_from_now, sleep_until};

/// A run that notes the id of its command, and then waits for the file `go`.
const HOLD: &str = "shell echo $$ >> pids; until [ -e go ]; do sleep 0.1; done; echo released";

fn time(value: &Value) -> Timestamp {
    value.as_str().unwrap().parse().unwrap()
}

fn add_at(cluster: &Cluster, name: &str, prompt: &str, times: &[Timestamp]) {
    let times = Vec::from_iter(times.iter().map(Timestamp::to_string));
    let options = ["--at"].into_iter().chain(times.iter().map(String::as_str));
    cluster.add(name, prompt, &Vec::from_iter(options.chain((prompt == HOLD).then_some("--yes"))));
}

/// Waits until `count` runs of [`HOLD`] have begun, and returns the id of the last one's command.
fn held(cluster: &Cluster, count: usize) -> String {
    let pids = || fs::read_to_string(cluster.path("project/pids")).unwrap_or_default();
    eventually(|| pids().lines().count() >= count);
    pids().lines().nth(count - 1).unwrap().to_owned()
}

fn is_alive(pid: &str) -> bool {
    fs::read_to_string(Path::new("/proc").join(pid).join("stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

fn release(cluster: &Cluster) {
    fs::write(cluster.path("project/go"), "").unwrap();
}

fn has_run(worker: &Process, run: &Value) -> bool {
    run["worker"].as_str().unwrap().starts_with(&format!("{}@", worker.child.id()))
}

fn open_workflows(cluster: &Cluster, name: &str) -> Vec<String> {
    let described =
        cluster.temporal(&["schedule", "describe", "--schedule-id", &format!("hookpoint-{name}"), "-o", "json"]);
    let described: Value = serde_json::from_str(&described).unwrap();
    let open = described["info"]["runningWorkflows"].as_array().into_iter().flatten();
    open.map(|workflow| workflow["workflowId"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn two_hundred_occurrences_on_three_workers_run_once_each() {
    let cluster = Cluster::start();
    let workers = [(); 3].map(|()| cluster.worker(&["--parallel", "2"]));
    // A task's occurrences are so far apart that none waits for the one before, which would collapse them.
    let mut planned = Vec::new();
    for task in 0..50 {
        let times = [0, 20, 40, 60].map(|later| seconds_from_now(5 + task / 3 + later));
        add_at(&cluster, &format!("t{task}"), &format!("prompt {task}"), &times);
        planned.push(times);
    }
    sleep_until(planned[49][3]);
    eventually(|| cluster.model.requests().len() >= 200);

    let mut all = Vec::new();
    for (task, times) in planned.iter().enumerate() {
        eventually(|| cluster.ended_runs(&format!("t{task}")).len() >= 4);
        let runs = cluster.ended_runs(&format!("t{task}"));
        assert_eq!(Vec::from_iter(runs.iter().rev().map(|run| time(&run["due"]))), times);
        assert!(runs.iter().all(|run| run["outcome"]["text"] == format!("heard: prompt {task}")), "{runs:?}");
        assert_eq!(cluster.times_asked(&format!("prompt {task}")), 4);
        all.extend(runs);
    }
    assert!(workers.iter().all(|worker| all.iter().any(|run| has_run(worker, run))));
    assert_eq!(BTreeSet::from_iter(all.iter().map(|run| run["session"].to_string())).len(), 200);
    assert_eq!(cluster.json(&["task", "list"]).as_array().unwrap().len(), 50);
}

#[test]
fn a_run_whose_worker_is_killed_is_one_error_and_the_next_still_runs() {
    let cluster = Cluster::start();
    let mut workers = Vec::from([(); 3].map(|()| cluster.worker(&["--permit-yes", "--heartbeat-timeout", "6"])));
    add_at(&cluster, "held", HOLD, &[seconds_from_now(5)]);
    let pid = held(&cluster, 1);
    let running = cluster.show("held");
    assert_eq!(running["state"], "running");

    workers.retain(|worker| !has_run(worker, &running["runs"][0]));
    assert_eq!(workers.len(), 2);
    eventually(|| !is_alive(&pid));
    eventually(|| cluster.show("held")["state"] == "error" && open_workflows(&cluster, "held").is_empty());
    let [run] = &cluster.ended_runs("held")[..] else { panic!() };
    assert_eq!(run["outcome"]["text"], "its worker died or lost contact with Temporal");
    assert!(
        ["worker", "session", "due"]
            .iter()
            .all(|field| run[field] == running["runs"][0][field] && run[field].is_string())
    );
    assert_eq!(cluster.times_asked(HOLD), 1);

    release(&cluster);
    assert!(cluster.run(&["task", "run", "held"]).answer().contains("released"));
}

#[test]
fn runs_never_overlap_and_an_error_does_not_stop_the_next() {
    let cluster = Cluster::start();
    let _workers = [(); 2].map(|()| cluster.worker(&["--permit-yes"]));
    let alone = "shell mkdir lock && sleep 2 && rmdir lock && echo alone";
    cluster.add("slow", alone, &["--cron", "* * * * * *", "--yes"]);
    cluster.add("failing", "fail", &["--cron", "* * * * * *"]);
    // More than the ten that a schedule remembers.
    eventually(|| cluster.times_asked(alone) >= 4 && cluster.times_asked("fail") >= 13);
    for name in ["slow", "failing"] {
        cluster.json(&["task", "disable", name]);
        eventually(|| open_workflows(&cluster, name).is_empty());
    }
    let runs = cluster.ended_runs("slow");
    assert!(runs.iter().all(|run| run["outcome"]["text"].as_str().unwrap().contains("alone")), "{runs:?}");
    assert!(runs.windows(2).all(|pair| time(&pair[0]["started"]) >= time(&pair[1]["finished"])));
    eventually(|| cluster.ended_runs("failing").len() == cluster.times_asked("fail"));
}

#[test]
fn occurrences_that_were_missed_collapse_into_one() {
    let cluster = Cluster::start();
    for (name, prompt) in [("answers", "answers"), ("fails", "fail")] {
        add_at(&cluster, name, prompt, &[5, 6, 7, 8].map(seconds_from_now));
    }
    sleep_until(seconds_from_now(9));

    let _worker = cluster.worker(&["--permit-yes"]);
    for (name, prompt) in [("answers", "answers"), ("fails", "fail")] {
        // Temporal starts a second workflow, which finds nothing to do.
        let query = format!("TemporalScheduledById = 'hookpoint-{name}' AND ExecutionStatus != 'Running'");
        eventually(|| cluster.temporal(&["workflow", "count", "--query", &query]).contains("Total: 2"));
        assert_eq!((cluster.times_asked(prompt), cluster.ended_runs(name).len()), (1, 1));
    }
    assert_eq!(cluster.show("fails")["state"], "error");

    // Those that fall due during a run give one more.
    let during = [4, 14, 15, 16].map(seconds_from_now);
    add_at(&cluster, "held", HOLD, &during);
    held(&cluster, 1);
    sleep_until(during[3] + SignedDuration::from_secs(1));
    release(&cluster);
    eventually(|| cluster.ended_runs("held").len() == 2 && open_workflows(&cluster, "held").is_empty());
    assert_eq!(cluster.times_asked(HOLD), 2);
}

#[test]
fn a_restart_of_the_server_loses_no_task_and_no_worker() {
    let mut cluster = Cluster::start();
    let mut workers = [(); 3].map(|()| cluster.worker(&["--permit-yes", "--heartbeat-timeout", "60"]));
    cluster.add("paused", "x", &["--cron", "0 9 * * *"]);
    cluster.json(&["task", "disable", "paused"]);
    add_at(&cluster, "held", HOLD, &[seconds_from_now(4)]);
    held(&cluster, 1);
    let missed = [6, 7, 8].map(seconds_from_now);
    add_at(&cluster, "missed", "missed", &missed);

    cluster.server = None;
    // The run ends while there is no server to report to.
    release(&cluster);
    sleep_until(missed[2] + SignedDuration::from_secs(1));
    cluster.start_server();

    eventually(|| cluster.ended_runs("missed").len() == 1 && open_workflows(&cluster, "missed").is_empty());
    eventually(|| cluster.ended_runs("held").len() == 1);
    let listed = cluster.json(&["task", "list"]);
    let states = Vec::from_iter(listed.as_array().unwrap().iter().map(|task| json!([task["name"], task["state"]])));
    assert_eq!(states, [json!(["held", "idle"]), json!(["missed", "idle"]), json!(["paused", "disabled"])]);
    assert_eq!([HOLD, "missed"].map(|prompt| cluster.times_asked(prompt)), [1, 1]);
    assert!(workers.iter_mut().all(|worker| worker.child.try_wait().unwrap().is_none()));
}

#[test]
fn a_worker_that_is_cut_off_ends_its_run() {
    let mut cluster = Cluster::start();
    let worker = cluster.worker(&["--permit-yes", "--heartbeat-timeout", "6"]);
    add_at(&cluster, "held", HOLD, &[seconds_from_now(4)]);
    let pid = held(&cluster, 1);
    cluster.server = None;
    eventually(|| !is_alive(&pid) && worker.log().contains("this worker keeps trying"));

    cluster.start_server();
    eventually(|| cluster.show("held")["state"] == "error" && worker.log().contains("answers again"));
    assert_eq!(worker.log().matches("cannot reach Temporal").count(), 1);
    assert_eq!(cluster.times_asked(HOLD), 1);
}

#[test]
fn every_way_to_stop_a_run_ends_its_processes() {
    let cluster = Cluster::start();
    let mut worker = cluster.worker(&["--permit-yes", "--heartbeat-timeout", "6"]);
    cluster.add("held", HOLD, &["--yes"]);
    let ways = [
        ("cancel", "interrupted"),
        ("terminate", "it was terminated in Temporal"),
        ("Ctrl-C", "interrupted"),
        ("stop the worker", "interrupted"),
    ];
    for (earlier, (way, text)) in ways.into_iter().enumerate() {
        let mut request = cluster.spawn(&mut cluster.command(&["task", "run", "held"]));
        let pid = held(&cluster, earlier + 1);
        match way {
            "Ctrl-C" => request.signal(Signal::INT),
            "stop the worker" => worker.signal(Signal::TERM),
            verb => drop(cluster.temporal(&["workflow", verb, "--workflow-id", &open_workflows(&cluster, "held")[0]])),
        }
        eventually(|| !is_alive(&pid) && cluster.ended_runs("held").len() == earlier + 1);
        assert_eq!(cluster.ended_runs("held")[0]["outcome"]["text"], text, "{way}");
        assert!(!request.child.wait().unwrap().success());
    }
    assert!(worker.child.wait().unwrap().success());

    let _worker = cluster.worker(&["--permit-yes"]);
    cluster.add("late", HOLD, &["--yes", "--timeout", "1"]);
    cluster.run(&["task", "run", "late"]).assert_failed(1, "its timeout of 1 s");
}
