//! Takes one host through three versions, with plugins that were written for the first.

use std::fs;
use std::path::Path;
use std::process::Command;

const VERSIONS: [&str; 3] = [env!("CARGO_BIN_EXE_shop-1"), env!("CARGO_BIN_EXE_shop-2"), env!("CARGO_BIN_EXE_shop-3")];

const PLUGINS: [(&str, &str); 3] = [
    (
        "luau/_functions/shop/put/start/_10_trim.luau",
        r#"return hookpoint.extension(function(args) args.name = string.match(args.name, "%S+") end)"#,
    ),
    (
        "luau/register_callbacks.luau",
        r#"hookpoint.register_callback("shop::put/start", { guard = true }, function(args)
               if args.name == "sword" then hookpoint.fail("no weapons") end
           end)"#,
    ),
    (
        "python/register_callbacks.py",
        r#"
from hookpoint import Fail, register_callback

def note(name, line):
    line["note"] += f" ({len(name)} letters)"

def few(name, line):
    if line["count"] > 9:
        raise Fail(f"too much {name}")

register_callback("shop::put/start", note)
register_callback("shop::put/start", few, guard=True)
"#,
    ),
];

/// Returns standard output and standard error.
fn run(program: &str, command: Option<(&str, &Path)>) -> (String, String) {
    let arguments = command.into_iter().flat_map(|(name, path)| [name.as_ref(), path.as_os_str()]);
    let output = Command::new(program).args(arguments).output().unwrap();
    let [printed, said] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{said}");
    (printed, said)
}

#[test]
fn plugins_outlive_renaming_and_the_snapshot_names_what_breaks_them() {
    let folder = tempfile::tempdir().unwrap();
    for (path, source) in PLUGINS {
        let path = folder.path().join("plugins").join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, source).unwrap();
    }
    let [(first, quiet), (second, notices), (third, _)] = VERSIONS.map(|it| run(it, Some(("order", folder.path()))));
    assert_eq!(first, "Ok(\"1 tea (3 letters)\")\nErr(\"no weapons\")\nErr(\"too much tea\")\n");
    assert_eq!((&second, &*quiet), (&first, ""));
    let count = |text| notices.lines().filter(|line| line.ends_with(text)).count();
    let counts = [count("`shop::put` is now `shop::add`"), count("`name` of `shop::add` is now `item`")];
    assert_eq!((counts, notices.lines().count()), ([2, 2], 4), "{notices}");
    assert!(third.starts_with("Err(") && third.contains("KeyError"), "{third}");

    let snapshot = folder.path().join("points.txt");
    fs::write(&snapshot, run(VERSIONS[0], None).0).unwrap();
    let breaks = VERSIONS.map(|version| run(version, Some(("breaks", &snapshot))).0);
    assert_eq!(breaks, ["", "", "`shop::put`: `line.note` is gone\n"]);
}
