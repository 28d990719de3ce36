//! A plugin in WebAssembly: the module that `bench/guest` builds, whose path is in `BENCH_MODULE`.

use std::path::Path;
use std::{env, fs};

use hookpoint::{Plugins, extensible};

use crate::luau::guarded;
use crate::{compare, microseconds, per_call, point, print_median};

#[extensible(module = "bench")]
fn render(text: String) -> String {
    text
}

pub fn measure(root: &Path) {
    let folder = root.join("wasm/plugins/a");
    fs::create_dir_all(&folder).unwrap();
    fs::copy(env::var("BENCH_MODULE").unwrap(), folder.join("extensions.wasm")).unwrap();
    let load = || {
        let plugins = Plugins::builder().user_dir(root.join("wasm")).load().unwrap();
        assert_eq!(point(1), 2);
        plugins
    };
    print_median("wasm-load", (0..31).map(|_| microseconds(load).0));

    let _plugins = load();
    print_median("wasm", (0..31).map(|_| per_call(point)));

    assert!(guarded(10_000, "").is_err(), "the guard did not run");
    let large = "x".repeat(1 << 20);
    let beside = |text: &str| per_call(|x| guarded(x, text).unwrap());
    compare(["wasm-guard-large", "wasm-guard-small"], || beside(&large), || beside(""));

    let text = "a cup of coffee, and a biscuit to go with it, sir ".repeat(2_000);
    let timed = |work: &dyn Fn() -> String| microseconds(|| assert_eq!(work().len(), 94_000)).0;
    compare(
        ["wasm-text", "native-text"],
        || timed(&|| render(text.clone())),
        || timed(&|| text.replace("coffee", "tea")),
    );
}
