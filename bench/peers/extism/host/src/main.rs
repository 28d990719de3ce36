//! `extism-host FOLDER MODULE` prints what Extism's calls cost in microseconds. It keeps its cache in the folder.

use std::path::Path;
use std::time::{Duration, Instant};
use std::{env, fs};

use extism::{Manifest, Plugin, PluginBuilder, Wasm};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
struct Number {
    x: u64,
}

#[derive(Serialize, Deserialize)]
struct Page {
    text: String,
}

fn call<T: Serialize + DeserializeOwned>(plugin: &mut Plugin, name: &str, arguments: &T) -> T {
    let output: &[u8] = plugin.call(name, serde_json::to_vec(arguments).unwrap()).unwrap();
    serde_json::from_slice(output).unwrap()
}

/// The plugin has a time limit, as Hookpoint's have.
fn load(module: &str, cache: Option<&Path>) -> Plugin {
    let manifest = Manifest::new([Wasm::data(fs::read(module).unwrap())]).with_timeout(Duration::from_secs(10));
    let builder = PluginBuilder::new(manifest);
    let builder =
        if let Some(cache) = cache { builder.with_cache_config(cache) } else { builder.with_cache_disabled() };
    let mut plugin = builder.build().unwrap();
    assert_eq!(call(&mut plugin, "add", &Number { x: 1 }).x, 2);
    plugin
}

fn print_median<T>(name: &str, samples: usize, calls: u32, mut work: impl FnMut() -> T) {
    let sample = |_| {
        let began = Instant::now();
        let _output = work();
        began.elapsed().as_secs_f64() * 1e6 / f64::from(calls)
    };
    let mut samples = Vec::from_iter((0..samples).map(sample));
    samples.sort_by(f64::total_cmp);
    println!("{name} {:.3}", samples[samples.len() / 2]);
}

fn main() {
    let [_, folder, module] = &Vec::from_iter(env::args())[..] else { panic!("give a folder and a module") };
    let cache = Path::new(folder).join("cache.toml");
    fs::write(&cache, format!("[cache]\ndirectory = {:?}\n", Path::new(folder).join("cache"))).unwrap();

    let mut plugin = load(module, Some(&cache));
    print_median("extism-load", 7, 1, || load(module, None));
    print_median("extism-load-warm", 31, 1, || load(module, Some(&cache)));
    print_median("extism", 31, 1_000, || {
        assert_eq!((0..1_000).fold(0, |x, _| call(&mut plugin, "add", &Number { x }).x), 1_000);
    });
    let page = Page { text: "a cup of coffee, and a biscuit to go with it, sir ".repeat(2_000) };
    print_median("extism-text", 31, 1, || assert_eq!(call(&mut plugin, "replace", &page).text.len(), 94_000));
}
