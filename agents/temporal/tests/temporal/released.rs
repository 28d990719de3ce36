//! What has been released, and must go on working.

#[path = "../../../cli/tests/cli/released/lists.rs"]
mod lists;

use std::fs;

use serde_json::Value;

use self::lists::{hold, released, usage};
use crate::support::Cluster;

#[test]
fn the_command_line() {
    let cluster = Cluster::without_server();
    hold("temporal/command-line.txt", usage("hookpoint-temporal", &|arguments| cluster.run(arguments).answer(), &[]));
}

#[test]
fn a_task_as_each_release_stored_it_is_shown_whole_and_runs() {
    let cluster = Cluster::start();
    let _worker = cluster.worker(&["--permit-yes"]);
    for release in fs::read_dir(released("temporal/stored")).unwrap() {
        let stored = fs::read_to_string(release.unwrap().path().join("task.json")).unwrap();
        let stored = stored.replace("/srv/shop", cluster.path("project").to_str().unwrap());
        let action = ["--type", "HookpointTask", "--task-queue", "hookpoint", "--workflow-id", "w", "--input", &stored];
        cluster.temporal(&[&["schedule", "create", "--schedule-id", "hookpoint-digest"], &action[..]].concat());

        let (then, now) = (serde_json::from_str::<Value>(&stored).unwrap(), cluster.show("digest"));
        assert!(
            then.as_object().unwrap().iter().all(|(field, then)| field == "version" || now[field] == *then),
            "{now}"
        );
        assert_eq!(cluster.run(&["task", "run", "digest"]).answer(), "heard: Summarise the day.\n");
        cluster.run(&["task", "remove", "digest"]).answer();
    }
}
