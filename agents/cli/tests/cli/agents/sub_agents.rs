use std::fs;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process, test_kill_process};
use serde_json::{Value, json};

use super::{agent, run, write_call};
use crate::support::{Reply, Run, Sandbox, Server, eventually};

fn invoke(name: &str) -> Reply {
    Reply::tool_call("invoke_agent", json!({ "agent_name": name, "prompt": "part" }))
}

#[test]
fn a_sub_agent_has_its_own_prompt_tools_and_history() {
    let sandbox = Sandbox::new();
    sandbox.write(".hookpoint/agents/h.json", &agent("helper", json!({ "tools": ["grep"], "description": "Greps" })));
    let list = Reply::tool_call("list_agents", json!({}));
    let server = Server::scripted([list, invoke("helper"), Reply::answer("found"), Reply::answer("done")]);
    let printed = Run::of(sandbox.asking(&server.base_url(), "whole").arg("--json")).answer();

    let [_, listed, inner, last] = &server.requests()[..] else { panic!() };
    assert!(listed.said_by("tool")[0].contains("helper: Greps\n"));
    assert!(inner.said_by("system")[0].starts_with("I am helper."));
    assert_eq!((inner.said_by("user"), inner.body["tools"].as_array().unwrap().len()), (vec!["part"], 1));
    assert_eq!((last.said_by("user"), last.said_by("tool")[1]), (vec!["whole"], "found"));

    let events = printed.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let answers = events.filter(|it| it["kind"] == "answer").map(|it| json!([it["id"], it["agent"], it["text"]]));
    assert_eq!(Value::from_iter(answers), json!([[3, "helper", "found"], [4, null, "done"]]));
}

#[test]
fn a_sub_agent_has_no_more_approval_than_its_caller() {
    let cases =
        [(&[][..], "--yes would allow it"), (&["--yes", "--agent=planning"], "may only read"), (&["--yes"], "")];
    for (arguments, refusal) in cases {
        let sandbox = Sandbox::new();
        let server = Server::scripted([invoke("coding"), write_call(), Reply::answer("a"), Reply::answer("b")]);
        Run::of(sandbox.asking(&server.base_url(), "go").args(arguments)).answer();
        assert!(server.requests()[2].said_by("tool")[0].contains(refusal));
        assert_eq!(sandbox.working_dir().join("made").exists(), refusal.is_empty());
    }
}

#[test]
fn agents_that_invoke_each_other_stop_at_the_depth_limit() {
    for (arguments, depth) in [(&[][..], 3), (&["--set=max_agent_depth=8"], 8), (&["--set=max_agent_depth=0"], 0)] {
        let server =
            Server::new(|request| request.said_by("tool").first().map_or(invoke("coding"), |it| Reply::answer(it)));
        let answer = Run::of(Sandbox::new().asking(&server.base_url(), "go").args(arguments)).answer();
        assert!(answer.contains(&format!("sub-agents may be {depth} deep")), "{answer}");
        assert_eq!(server.requests().len(), 2 * (depth + 1));
    }
}

#[test]
fn a_sub_agents_failure_is_its_callers_to_read() {
    let server = Server::scripted([invoke("reviw"), invoke("review"), Reply::error(400, "bad"), Reply::answer("ok")]);
    assert_eq!(Sandbox::new().ask(&server.base_url(), "go").answer(), "ok\n");
    let last = server.requests().pop().unwrap();
    assert!(last.said_by("tool")[0].contains("the nearest is `review`") && last.said_by("tool")[1].contains("bad"));
}

#[test]
fn cancelling_reaches_a_sub_agents_command() {
    let sandbox = Sandbox::new();
    let command = Reply::tool_call("shell", json!({ "command": "echo $$ > p; mv p pid; exec sleep 600" }));
    let server = Server::scripted([invoke("review"), command]);
    let mut hookpoint = sandbox.asking(&server.base_url(), "go").arg("--yes").stderr(Stdio::null()).spawn().unwrap();
    let file = sandbox.working_dir().join("pid");
    eventually(|| file.exists());
    kill_process(Pid::from_child(&hookpoint), Signal::INT).unwrap();
    assert_eq!(hookpoint.wait().unwrap().code(), Some(130));

    let pid = fs::read_to_string(file).unwrap().trim().parse().unwrap();
    let is_a_zombie = || fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| stat.contains(") Z"));
    eventually(|| test_kill_process(Pid::from_raw(pid).unwrap()).is_err() || is_a_zombie());
}

#[test]
fn a_sub_agents_success_reconciles_no_task() {
    let (sandbox, fails) = (Sandbox::new(), Reply::error(400, "bad"));
    let server = Server::scripted([fails.clone(), invoke("review"), Reply::answer("fine"), fails, Reply::answer("ok")]);
    let url = server.base_url();
    let state = || serde_json::from_str::<Value>(&run(&sandbox, &["task", "show", "t", "--json"]).answer()).unwrap();
    run(&sandbox, &["task", "add", "t", "-p", "go", "--session=s", "--model=openai/x", "--base-url", &url]).answer();
    run(&sandbox, &["task", "run", "t"]).assert_failed(1, "bad");
    let failed = state();

    Run::of(sandbox.asking(&url, "repair").arg("--session=s")).assert_failed(1, "bad");
    assert_eq!(server.requests()[3].said_by("tool"), ["fine"]);
    assert_eq!((&failed["state"], &failed), (&json!("error"), &state()));

    Run::of(sandbox.asking(&url, "repair").arg("--session=s")).answer();
    assert_eq!(state()["state"], "idle");
}
