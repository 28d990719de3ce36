//! `plugins FOLDER` writes plugins there, and prints what they cost in microseconds.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs};

use hookpoint::{Plugins, extensible};

const CALLS: u64 = 1_000;
const EXTENSION: &str = "import hookpoint\n@hookpoint.extension\ndef add(x): return hookpoint.Set(x=x + 1)";
const BARE: &str =
    "import json, sys\nfor line in sys.stdin: print(json.dumps({'x': json.loads(line)['x'] + 1}), flush=True)";

#[extensible(module = "bench")]
fn point(x: u64) -> u64 {
    x
}

fn microseconds<T>(work: impl FnOnce() -> T) -> (f64, T) {
    let began = Instant::now();
    let output = work();
    (began.elapsed().as_secs_f64() * 1e6, output)
}

fn print_median(name: &str, mut samples: Vec<f64>) {
    samples.sort_by(f64::total_cmp);
    println!("{name} {:.2}", samples[samples.len() / 2]);
}

fn load(root: &Path, count: u64) -> (f64, Plugins) {
    let user_dir = root.join(count.to_string());
    for number in 0..count {
        let folder = user_dir.join(format!("plugins/p{number}/_functions/bench/point/start"));
        fs::create_dir_all(&folder).and_then(|()| fs::write(folder.join("_10_add.py"), EXTENSION)).unwrap();
    }
    let loaded =
        microseconds(|| Plugins::builder().user_dir(user_dir).project_dir(root.join("absent")).load().unwrap());
    assert_eq!(point(0), count, "not every plugin ran");
    loaded
}

fn per_call(call: impl FnMut(u64) -> u64) -> f64 {
    let (elapsed, sum) = microseconds(|| (0..CALLS).map(call).sum::<u64>());
    assert_eq!(sum, CALLS * (CALLS + 1) / 2);
    elapsed / CALLS as f64
}

fn main() {
    let root = env::args().nth(1).expect("a folder");
    for count in [0, 1, 20] {
        print_median(&format!("load-{count}"), (0..7).map(|_| load(root.as_ref(), count).0).collect());
    }
    let start_python =
        || assert!(Command::new("python3").args(["-I", "-c", "import json"]).status().unwrap().success());
    print_median("python-start", (0..7).map(|_| microseconds(start_python).0).collect());

    let _plugins = load(root.as_ref(), 1);
    let mut python =
        Command::new("python3").args(["-c", BARE]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut output) = (python.stdin.take().unwrap(), BufReader::new(python.stdout.take().unwrap()).lines());
    let mut bare = |x| {
        input.write_all(format!("{{\"x\": {x}}}\n").as_bytes()).unwrap();
        output.next().unwrap().unwrap().trim_matches(|c: char| !c.is_ascii_digit()).parse().unwrap()
    };
    let (ours, theirs) = (0..31).map(|_| (per_call(point), per_call(&mut bare))).unzip();
    print_median("extension", ours);
    print_median("bare-line", theirs);
    drop(input);
    python.wait().unwrap();
}
