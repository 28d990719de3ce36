//! An agent, a scheduler and the scheduler's runs share a store, and are killed at random moments.

use std::collections::BTreeSet;
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use super::{assert_saved, effect, lines, saved_texts};
use crate::support::{Reply, Request, Run, Sandbox, Server};
use crate::tasks::{add_due, store};

const ROUNDS: usize = 20;

/// Has a command run for each prompt, and then answers. The command of a `doomed` task kills its run.
fn model(request: Request) -> Reply {
    let prompt = *request.said_by("user").last().unwrap();
    match request.body["messages"].as_array().unwrap().last().unwrap()["role"].as_str().unwrap() {
        "user" => effect(prompt, if prompt.starts_with("doomed") { "kill -KILL $PPID" } else { "" }),
        _ => Reply::answer(&format!("Answered {prompt}")),
    }
}

/// Kills the process after `wait`. Returns once its task runs, which share its standard error, have ended too.
fn kill_after(command: &mut Command, wait: Duration) -> Run {
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    thread::sleep(wait);
    child.kill().unwrap();
    let run = Run::from(child.wait_with_output().unwrap());
    assert!(matches!(run.status, None | Some(0)), "{run:?}");
    run
}

#[test]
fn kills_at_random_moments_lose_no_turn_and_no_occurrence_and_repeat_none() {
    let (sandbox, server) = (Sandbox::new(), Server::new(model));
    let scheduler = || {
        let mut command = sandbox.command();
        command.args(["scheduler", "--once"]);
        command
    };
    let agent = |round| {
        let mut command = sandbox.asking(&server.base_url(), &format!("message-{round}"));
        command.args(["--session=chat", "--yes"]);
        command
    };
    let add_tasks = |round| add_due(&sandbox, &server, [format!("plain-{round}"), format!("doomed-{round}")]);
    // The duration of a run is only used to spread out the kills. Nothing is asserted about it.
    let time = |mut command| {
        let began = Instant::now();
        assert_eq!(Run::of(&mut command).status, Some(0));
        began.elapsed().mul_f64(1.5)
    };
    add_tasks(0);
    let (mut spans, mut random) = ([time(agent(0)), time(scheduler())], fastrand::Rng::with_seed(12));
    let (mut printed, mut kills) = (Vec::new(), [0; 2]);
    for round in 1..=ROUNDS {
        add_tasks(round);
        let waits = spans.map(|span| span.mul_f64(random.f64()));
        let runs = thread::scope(|threads| {
            let of_agent = threads.spawn(|| kill_after(&mut agent(round), waits[0]));
            let of_scheduler = kill_after(&mut scheduler(), waits[1]);
            [of_agent.join().unwrap(), of_scheduler]
        });
        printed.extend(runs[0].stdout.lines().map(str::to_owned));
        for (index, run) in runs.iter().enumerate() {
            kills[index] += u32::from(run.status.is_none());
            // The span follows the machine's load, so that most kills fall inside a run.
            spans[index] = spans[index].mul_f64(if run.status.is_some() { 0.8 } else { 1.05 });
        }
    }
    assert!(kills.iter().all(|&count| count > 0), "{kills:?}");
    assert_eq!(Run::of(&mut scheduler()).status, Some(0));

    let (store, requests, effects) = (store(&sandbox), server.requests(), lines(&sandbox, "effects"));
    assert_eq!(BTreeSet::from_iter(&effects).len(), effects.len(), "a command ran twice: {effects:?}");
    let assert_kept = |prompt: &str, saved: &[String]| {
        let asked = Vec::from_iter(requests.iter().filter(|it| it.said_by("user").last() == Some(&prompt)));
        assert!(asked.len() <= 2, "{prompt} took {} requests", asked.len());
        asked.iter().for_each(|request| assert_saved(request, saved));
    };
    let chat = saved_texts(&store, &sandbox, "chat");
    (0..=ROUNDS).for_each(|round| assert_kept(&format!("message-{round}"), &chat));
    assert!(printed.iter().all(|answer| chat.contains(answer)), "{printed:?} in {chat:?}");

    for task in store.tasks().unwrap() {
        let [run] = &store.task_runs(&task).unwrap()[..] else { panic!("{task:?} has not exactly one run") };
        let (outcome, saved) = (run.outcome.as_ref().unwrap(), saved_texts(&store, &sandbox, &task.spec.session));
        assert_kept(&task.spec.name, &saved);
        if outcome.succeeded {
            assert!(saved.last() == Some(&outcome.text) && effects.contains(&task.spec.name), "{task:?}");
        } else {
            assert!(outcome.text.starts_with("its process died"), "{task:?}");
        }
    }
}
