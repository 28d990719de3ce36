//! Naming the crate is all that it takes.

use std::fs;
use std::sync::Arc;

use custom_tool as _;
use hookpoint_agent::{Agent, Error, Model, ModelError, Prompt, StreamSink, ToolContext, Toolbox, Turn};
use hookpoint_extensions as _;
use serde_json::json;

struct Unasked;

#[async_trait::async_trait]
impl Model for Unasked {
    async fn respond(&self, _: &Prompt, _: &mut dyn StreamSink) -> Result<Turn, ModelError> {
        unreachable!("the test makes the calls")
    }
}

#[tokio::test]
async fn the_tool_is_offered_run_and_guarded() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("a.txt"), "12345")?;
    let mut agent = Agent::new(Toolbox::linked()?, ToolContext::new(&folder)?).with_model("test", Arc::new(Unasked));

    let spec = agent.tools().get("file_size")?.spec();
    assert_eq!(spec.description, "Tells the size of a file in bytes.");
    assert_eq!(spec.parameters["required"], json!(["file_path"]));

    assert_eq!(agent.run_tool("file_size", json!({ "file_path": "a.txt" })).await?, "5");
    let outside = agent.run_tool("file_size", json!({ "file_path": "../a.txt" })).await;
    assert!(matches!(outside, Err(Error::Refused(_))), "{outside:?}");
    Ok(())
}
