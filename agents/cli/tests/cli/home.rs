//! `~` is the home folder wherever a user writes a path.

use serde_json::json;

use crate::support::{Reply, Run, Sandbox, Server};

#[test]
fn in_the_user_folders_variable_a_recording_and_an_alias() {
    let (sandbox, server) = (Sandbox::new(), Server::scripted([Reply::answer("Yes.")]));
    Run::of(sandbox.asking(&server.base_url(), "Hi").arg("--record=~/turns").env("HOOKPOINT_HOME", "~/user")).answer();
    assert!(sandbox.home().join("user/hookpoint.db").exists());
    assert_eq!(Run::of(sandbox.command().args(["--model", "replay/~/turns", "-p", "Hi"])).answer(), "Yes.\n");
    assert_eq!(sandbox.working_dir().read_dir().unwrap().count(), 0);

    let endpoint = json!({ "url": server.base_url(), "ca_certs_path": "~/ca.pem" });
    let models = json!({ "a": { "type": "custom_openai", "name": "a", "custom_endpoint": endpoint } });
    sandbox.write("../home/.hookpoint/models.json", &models.to_string());
    let check = Run::of(sandbox.command().arg("check"));
    assert!(check.stdout.contains(sandbox.home().join("ca.pem").to_str().unwrap()), "{check:?}");
}
