//! The values that reach a plugin: its settings, and its tools' arguments.

use super::*;

const SHOW_SETTINGS: &str = "import hookpoint, hookpoint_agent, json\n\
    hookpoint_agent.register_command(lambda: json.dumps(hookpoint.settings()), name='show')";

#[test]
fn dates_and_times_in_settings_are_text() {
    let settings = "[plugins.a]\nsince = 2024-03-04\nat = [{ time = 07:30:00 }, 2024-03-04T07:30:00Z]";
    let sandbox = with_examples(&[], settings);
    sandbox.write(&format!("{USER}/a/register_callbacks.py"), SHOW_SETTINGS);
    let shown: Value = serde_json::from_str(&run(&sandbox, &["-p", "/show"]).answer()).unwrap();
    assert_eq!(shown, json!({ "since": "2024-03-04", "at": [{ "time": "07:30:00" }, "2024-03-04T07:30:00Z"] }));
}

#[test]
fn a_setting_that_json_cannot_hold_is_an_error() {
    let checked = run(&with_examples(&[], "[plugins.a]\nlimit = inf"), &["check"]);
    assert!(checked.stdout.contains("`plugins`: a number must be finite, and inf is not"), "{checked:?}");
}

const TYPED_TOOL: &str = r#"
from __future__ import annotations
from typing import TypedDict
from hookpoint_agent import register_tool

class Size(TypedDict):
    grams: int

class Row(Size, total=False):
    parts: list[Size]

class Tree(TypedDict):
    branches: list[Tree]

@register_tool(harmless=True)
def weigh(rows: list[Row]):
    """Weighs."""
    return sum(row["grams"] for row in rows)
"#;

#[test]
fn a_tool_takes_a_list_of_typed_dicts() {
    let sandbox = Sandbox::new();
    sandbox.write(&format!("{USER}/a/register_callbacks.py"), TYPED_TOOL);
    let prompt: Value = serde_json::from_str(&run(&sandbox, &["prompt", "--json"]).answer()).unwrap();
    let tool = prompt["tools"].as_array().unwrap().iter().find(|tool| tool["name"] == "weigh").unwrap();
    let size = json!({ "type": "object", "properties": { "grams": { "type": "integer" } }, "required": ["grams"] });
    let mut row = size.clone();
    row["properties"]["parts"] = json!({ "type": "array", "items": size });
    assert_eq!(tool["parameters"]["properties"]["rows"], json!({ "type": "array", "items": row }));

    let rows = [
        json!([{ "grams": 1 }, { "grams": 2, "parts": [{ "grams": 2 }] }]),
        json!([{}]),
        json!([{ "grams": 1, "grms": 1 }]),
        json!([{ "grams": 1, "parts": [{ "grams": "two" }] }]),
    ];
    let read = results(&sandbox, &[], rows.map(|rows| ("weigh", json!({ "rows": rows }))));
    assert!(read[0] == "3" && read[1..].iter().all(|said| said.contains("`rows` does not fit")), "{read:?}");

    sandbox.write(&format!("{USER}/a/register_callbacks.py"), &TYPED_TOOL.replace("list[Row]", "Tree"));
    assert!(run(&sandbox, &["check"]).stdout.contains("`Tree`, which contains itself"));
}
