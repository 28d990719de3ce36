//! `plugins FOLDER CASE` writes plugins there, and prints what they cost in microseconds.

mod large;
mod luau;
mod python;
mod wasm;

use std::path::Path;
use std::time::Instant;
use std::{env, fs};

use hookpoint::{Plugins, extensible};

const CALLS: u64 = 1_000;

#[extensible(module = "bench")]
fn point(x: u64) -> u64 {
    x
}

fn microseconds<T>(work: impl FnOnce() -> T) -> (f64, T) {
    let began = Instant::now();
    let output = work();
    (began.elapsed().as_secs_f64() * 1e6, output)
}

fn print_median(name: &str, samples: impl IntoIterator<Item = f64>) {
    let mut samples = Vec::from_iter(samples);
    samples.sort_by(f64::total_cmp);
    println!("{name} {:.3}", samples[samples.len() / 2]);
}

/// Alternates the samples of two cases, so that both see the same noise.
fn compare(names: [&str; 2], mut first: impl FnMut() -> f64, mut second: impl FnMut() -> f64) {
    let (firsts, seconds): (Vec<_>, Vec<_>) = (0..31).map(|_| (first(), second())).unzip();
    print_median(names[0], firsts);
    print_median(names[1], seconds);
}

/// Writes `count` plugins that each have these files under `_functions/bench/`, and times their loading.
fn load(user_dir: &Path, count: u64, files: &[(&str, &str)]) -> (f64, Plugins) {
    for (number, (path, source)) in (0..count).flat_map(|number| files.iter().map(move |file| (number, file))) {
        let path = user_dir.join(format!("plugins/p{number}/_functions/bench/{path}"));
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(&path, source)).unwrap();
    }
    microseconds(|| Plugins::builder().user_dir(user_dir).load().unwrap())
}

/// Prints the time to load `count` plugins whose one file adds 1 at the start of `point`.
fn print_loading(root: &Path, name: &str, count: u64, file: (&str, &str)) {
    let sample = |_| {
        let (elapsed, _plugins) = load(&root.join(name), count, &[file]);
        assert_eq!(point(0), count, "not every plugin ran");
        elapsed
    };
    print_median(name, (0..7).map(sample));
}

/// The time of one call of a function that adds 1.
fn per_call(call: impl FnMut(u64) -> u64) -> f64 {
    let (elapsed, sum) = microseconds(|| (0..CALLS).map(call).sum::<u64>());
    assert_eq!(sum, CALLS * (CALLS + 1) / 2);
    elapsed / CALLS as f64
}

fn main() {
    let root = env::args().nth(1).expect("a folder");
    match env::args().nth(2).expect("a case").as_str() {
        "python" => python::measure(root.as_ref()),
        "luau" => luau::measure(root.as_ref()),
        "wasm" => wasm::measure(root.as_ref()),
        case @ ("bytes" | "prompt" | "prompt-edit") => large::measure(root.as_ref(), case),
        other => panic!("there is no case `{other}`"),
    }
}
