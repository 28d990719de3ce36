//! Python plugins.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use futures::executor::block_on;
use futures::future::join_all;
use hookpoint::extensible;

use crate::{compare, load, microseconds, per_call, point, print_loading, print_median};

const ADD: (&str, &str) =
    ("point/start/_10_add.py", "import hookpoint\n@hookpoint.extension\ndef add(x): return hookpoint.Set(x=x + 1)");
const SLEEP: (&str, &str) = (
    "waiting/start/_10_sleep.py",
    "import asyncio, hookpoint\n@hookpoint.extension\n\
     async def sleep(x): return await asyncio.sleep(0.02, hookpoint.Set(x=x + 1))",
);
const BARE: &str =
    "import json, sys\nfor line in sys.stdin: print(json.dumps({'x': json.loads(line)['x'] + 1}), flush=True)";

#[extensible(module = "bench")]
async fn waiting(x: u64) -> u64 {
    x
}

pub fn measure(root: &Path) {
    for count in [0, 1, 20] {
        print_loading(root, &format!("load-{count}"), count, ADD);
    }
    let start = || assert!(Command::new("python3").args(["-I", "-c", "import json"]).status().unwrap().success());
    print_median("python-start", (0..7).map(|_| microseconds(start).0));

    let _plugins = load(&root.join("python"), 1, &[ADD, SLEEP]);
    let mut python =
        Command::new("python3").args(["-c", BARE]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut output) = (python.stdin.take().unwrap(), BufReader::new(python.stdout.take().unwrap()).lines());
    let mut bare = |x| {
        input.write_all(format!("{{\"x\": {x}}}\n").as_bytes()).unwrap();
        output.next().unwrap().unwrap().trim_matches(|c: char| !c.is_ascii_digit()).parse().unwrap()
    };
    compare(["python", "bare-line"], || per_call(point), || per_call(&mut bare));
    drop(input);
    python.wait().unwrap();

    let at_once = |count| {
        let (elapsed, results) = microseconds(|| block_on(join_all((0..count).map(waiting))));
        assert!(results.into_iter().eq(1..=count));
        elapsed
    };
    compare(["sleep-10", "sleep-1"], || at_once(10), || at_once(1));
}
