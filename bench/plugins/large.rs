//! Luau plugins that are given large values.

use std::fs;
use std::hint::black_box;
use std::path::Path;

use hookpoint::{ExtensionError, extensible};
use serde::{Deserialize, Serialize};

use crate::{compare, load, microseconds};

const BYTES: usize = 7_000_000;
const IMAGES: usize = 14;
const IMAGE: usize = 5_000_000;

const FILES: [(&str, &str); 2] = [
    ("upload/start/_10_count.luau", "return hookpoint.extension(function(args) args.length = #args.bytes end)"),
    (
        "send/start/_10_count.luau",
        "return hookpoint.extension(function(args)
            if args.is_edit then args.prompt.count = #args.prompt.images else args.count = #args.prompt.images end
        end)",
    ),
];

#[derive(Clone, Serialize, Deserialize)]
struct Prompt {
    count: usize,
    images: Vec<String>,
}

#[extensible(module = "bench")]
fn upload(_bytes: &[u8], length: usize) -> Result<usize, ExtensionError> {
    Ok(length)
}

#[extensible(module = "bench")]
fn send(prompt: &mut Prompt, count: usize, _is_edit: bool) -> Result<usize, ExtensionError> {
    Ok(count + std::mem::take(&mut prompt.count))
}

/// Measures one case. It needs a process of its own, whose peak memory nothing else has raised.
pub fn measure(root: &Path, case: &str) {
    let _plugins = load(&root.join(case), 1, &FILES);
    if case == "bytes" {
        let call = |bytes: &mut Vec<u8>| assert_eq!(upload(bytes, 0).unwrap(), BYTES);
        return beside_a_copy(case, vec![1; BYTES], BYTES, call);
    }
    let images = ('a'..).take(IMAGES).map(|letter| letter.to_string().repeat(IMAGE)).collect();
    let call = |prompt: &mut Prompt| assert_eq!(send(prompt, 0, case == "prompt-edit").unwrap(), IMAGES);
    beside_a_copy(case, Prompt { count: 0, images }, IMAGES * IMAGE, call);
}

/// Prints the memory that calls add to `value` in megabytes, and their time beside that of copying it.
fn beside_a_copy<T: Clone>(case: &str, mut value: T, size: usize, call: impl Fn(&mut T)) {
    let before = megabytes("VmRSS:");
    for _ in 0..20 {
        call(&mut value);
    }
    println!("{case}-memory {:.3}", megabytes("VmHWM:") - before);
    println!("{case}-size {:.3}", size as f64 / 1e6);

    let original = value.clone();
    let copy = || microseconds(|| drop(black_box(original.clone()))).0;
    compare([case, &format!("{case}-copy")], || microseconds(|| call(&mut value)).0, copy);
}

fn megabytes(field: &str) -> f64 {
    let status = fs::read_to_string("/proc/self/status").expect("Linux");
    let line = status.lines().find_map(|line| line.strip_prefix(field)).unwrap();
    let kibibytes: f64 = line.trim().trim_end_matches(" kB").parse().unwrap();
    kibibytes * 1024.0 / 1e6
}
