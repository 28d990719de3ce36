//! Plugins on generic points, and their order by name.

use std::path::Path;

use hookpoint::extensible;

use crate::support::*;

#[derive(serde::Serialize)]
struct Unique;

#[extensible(module = "generic", view(size: &usize = &values.len(), unique: &Unique = &Unique))]
fn sum<T: std::iter::Sum>(label: impl AsRef<Path>, values: Vec<T>) -> Result<T, String> {
    let _ = label;
    Ok(values.into_iter().sum())
}

#[extensible(module = "generic", view(size: &usize = &name.len()))]
async fn greet(name: String) -> String {
    name
}

#[test]
fn a_guard_sees_views_and_refuses_a_call_whose_result_is_hidden() {
    let folders = Folders::new();
    let callbacks = r#"
from hookpoint import Fail, Set, register_callback

def short(label, size):
    if size > 2:
        raise Fail(f"{label} has {size}")

register_callback("generic::sum/start", short, guard=True)
register_callback("generic::greet/start", lambda name, size: Set(name=f"{name}{size}"))
"#;
    folders.write("user/plugins/a/register_callbacks.py", callbacks);
    let plugins = folders.load();
    assert_eq!(faults(&plugins), [""; 0]);
    assert_eq!((sum("few", vec![1, 2]), sum("many", vec![1.0; 3])), (Ok(3), Err("many has 3".into())));
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    assert_eq!(runtime.block_on(greet("ann".into())), "ann3");
}

#[test]
fn before_and_after_take_a_name_or_a_list() {
    let folders = Folders::new();
    let appending = |options, label| python(options, &format!("items.append('{label}')"));
    folders.write(&format!("user/plugins/a/{START}/_10_one.py"), &appending("after=['two', 'absent']", "one"));
    folders.write(&format!("user/plugins/a/{START}/_20_two.py"), &appending("", "two"));
    folders.write(&format!("user/plugins/a/{START}/_90_three.py"), &appending("before='two'", "three"));
    let _plugins = folders.load();
    assert_eq!(ordered().unwrap(), "three two one linked");
}

#[test]
fn a_wrapper_a_view_at_end_and_a_wrong_name_are_faults_that_say_why() {
    let folders = Folders::new();
    folders.write("user/plugins/a/_functions/shop/order/around/_10_wrap.py", &appending("x"));
    folders.write(
        "user/plugins/b/_functions/generic/sum/end/_10_late.py",
        "import hookpoint\n@hookpoint.extension\ndef late(size, unique): pass",
    );
    folders.write(&format!("user/plugins/c/{START}/_10_one.py"), &python("after=3", "pass"));
    let faults = faults(&folders.load()).join("\n");
    for expected in
        ["only Rust can wrap a call", "has the view `unique` only at `start`", "`after` is an extension's name"]
    {
        assert!(faults.contains(expected), "{faults}");
    }
}
