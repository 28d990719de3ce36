//! Shapes, and the SDK that is written from them. `scripts/check-sdk.sh` gives the SDK to `mypy` and `pytest`.

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

use hookpoint::Phase::{End, Start};
use hookpoint::extensible;
use hookpoint::plugins::Function;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::support::*;

/// A "page" \ of the site.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Page {
    /// Its heading.
    title: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    weight: Option<f64>,
    children: Vec<Page>,
    blocks: BTreeMap<String, Block>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Block {
    Rule,
    Quote { from: String },
}

#[derive(Serialize)]
struct Foreign(u8);

#[extensible(module = "site", shape(at = u8))]
#[expect(dead_code)]
fn render(
    page: &mut Page,
    _theme: &str,
    _at: Foreign,
    _other: &Foreign,
    _lock: &std::sync::Once,
) -> Result<Vec<String>, String> {
    Ok(vec![page.title.clone()])
}

#[test]
fn a_shape_has_a_schema_and_says_who_can_read_and_write_it() {
    let point = hookpoint::points().find(|point| point.key() == "site::render").unwrap();
    let rows = Vec::from_iter(point.shapes().map(|shape| {
        let [read, written] =
            [[Start, End].map(|it| shape.is_readable(it)), [Start, End].map(|it| shape.is_writable(it))];
        (shape.name(), shape.schema().map(|schema| schema["type"].clone()), read, written)
    }));
    let expected = [
        ("page", Some(json!(null)), [true, true], [true, true]),
        ("theme", Some(json!("string")), [true, true], [true, false]),
        ("at", Some(json!("integer")), [true, true], [false, false]),
        ("other", None, [true, true], [false, false]),
        ("lock", None, [false, false], [false, false]),
        ("result", Some(json!("array")), [false, true], [true, true]),
    ];
    assert_eq!(rows, expected);
    let page = point.shapes().next().unwrap().schema().unwrap();
    assert_eq!(
        (&page["$ref"], &page["$defs"]["Page"]["required"]),
        (&json!("#/$defs/Page"), &json!(["title", "children", "blocks"]))
    );
}

#[test]
fn the_sdk_has_the_exposed_points_their_shapes_and_the_functions() {
    let folders = Folders::new();
    let find = Function::new(|_: String| Ok::<Option<Page>, String>(None)).doc("Finds a page.").typed();
    let builder = folders.builder().expose(["site::*"]).python_module("site_tools", "NAME = 'site'");
    let plugins = builder.add_function("find", find).function("list", |()| Ok::<_, String>(0)).load().unwrap();
    plugins.write_sdk(folders.path("sdk")).unwrap();

    let read = |path: &str| fs::read_to_string(folders.path(path)).unwrap();
    for (file, text) in [
        ("shapes", "class Page(_t.TypedDict):\n    \"\"\"A \\\"page\\\" \\\\ of the site.\"\"\"\n"),
        ("shapes", "    title: _b.str\n    \"\"\"Its heading.\"\"\"\n"),
        ("shapes", "    weight: _x.NotRequired[_b.float | None]\n"),
        ("shapes", "    children: _b.list[Page]\n"),
        ("shapes", "Block: _x.TypeAlias = BlockRule | BlockQuote\n"),
        ("shapes", "\"from\": _b.str"),
        (
            "points",
            "    page: _s.Page\n    theme: _b.str\n    at: _b.int\n    other: _t.Any\n    result: _x.NotRequired[_b.list[_b.str] | None]\n",
        ),
        ("host", "def find(value: _b.str, /) -> _s.Page | None:\n    \"\"\"Finds a page.\"\"\"\n"),
        ("host", "def list(value: _t.Any = None, /) -> _t.Any:\n"),
    ] {
        let stub = read(&format!("sdk/hookpoint/{file}.pyi"));
        assert!(stub.contains(text) && !stub.contains("shop::"), "no {text} in {stub}");
    }

    let scaffold = plugins.scaffold("first", "render/end").unwrap();
    assert!(fs::read_to_string(&scaffold).unwrap().contains("    page: shapes.Page,\n    theme: str,\n"));
    plugins.reload().unwrap();
    assert_eq!(faults(&plugins), [""; 0]);

    let test = r#"
import ast, pathlib, sys, site_tools
from hookpoint import *
from hookpoint import testing
from hookpoint.shapes import Page
for stub in pathlib.Path("hookpoint").glob("*.pyi"): ast.parse(stub.read_text())
assert testing.load(sys.argv[1]).first(Page(title=""), "", 0, 0, [], None) is None
assert (Set(a=1), Return(), Fail("no")) == (Set(a=1), Return(None), Fail("no")) and Set(a=1) != Set(a=2) != Return(2)
assert repr([Set(a="x"), Return(1), Fail("no")]) == "[Set(a='x'), Return(1), Fail('no')]"
with testing.fake_host(settings={"a": (1,)}, functions={"find": lambda title: 1 / len(title)}) as fake:
    assert (settings(), data_dir(), host.find("ab"), fake.calls) == ({"a": [1]}, fake.data_dir, 0.5, [("find", "ab")])
    try: host.find("")
    except HostError as error: print(error)
assert not fake.data_dir.exists()
"#;
    let output =
        Command::new(PYTHON).args(["-B", "-c", test]).arg(scaffold).current_dir(folders.path("sdk")).output().unwrap();
    assert_eq!(output.stdout.trim_ascii(), b"division by zero", "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn the_sdk_replaces_its_own_files_and_no_others() {
    let folders = Folders::new();
    let plugins = folders.load();
    (0..2).for_each(|_| plugins.write_sdk(folders.path("sdk")).unwrap());
    folders.write("mine/hookpoint/testing.py", "mine");
    assert!(
        plugins
            .write_sdk(folders.path("mine"))
            .unwrap_err()
            .to_string()
            .contains("testing.py: it is no file of an SDK")
    );
    assert_eq!(fs::read_dir(folders.path("mine/hookpoint")).unwrap().count(), 1);
}

#[hookpoint::extensible(module = "labels")]
fn label(_text: Option<&str>, _count: u8) {}

#[test]
fn a_scaffold_does_not_offer_to_change_text_that_is_borrowed() {
    let folders = Folders::new();
    let file = folders.load().scaffold("a", "labels::label/start").unwrap();
    assert!(std::fs::read_to_string(file).unwrap().contains("Read-only: text."));
    label(None, 0);
}
