//! Seeded mutations of a module's bytes, its section and its answers. `FUZZ_ROUNDS=100000` runs them for longer.

use fastrand::Rng;

use super::*;

fn rounds() -> impl Iterator<Item = Rng> {
    (0..std::env::var("FUZZ_ROUNDS").map_or(150, |rounds| rounds.parse().unwrap())).map(Rng::with_seed)
}

fn mutated(bytes: &[u8], random: &mut Rng) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for _ in 0..random.usize(1..4) {
        let at = random.usize(..=bytes.len());
        let end = (at + random.usize(..12)).min(bytes.len());
        match random.u8(..8) {
            0 => drop(bytes.drain(at..end)),
            1 => drop(bytes.splice(at..at, bytes[at..end].to_vec())),
            2 => drop(bytes.splice(at..end, [0xff, 0xff, 0xff, 0xff, 0x0f])),
            _ => bytes.iter_mut().skip(at).take(1).for_each(|byte| *byte = random.u8(..)),
        }
    }
    bytes
}

fn value(random: &mut Rng, depth: u8) -> Value {
    let count = random.usize(..4);
    match random.u8(..if depth == 0 { 3 } else { 7 }) {
        0 => random.choice([json!(null), json!(true), json!(-1), json!(0.5), json!(1e300), json!(u64::MAX)]).unwrap(),
        1 => random.u8(..3).into(),
        2 => random.choice(["", "items", "result", "call", "ordered", "e0", "/", "\u{1b}"]).unwrap().into(),
        3 | 4 => (0..count).map(|_| value(random, depth - 1)).collect(),
        _ => Value::Object((0..count).map(|_| (random.char('a'..='c').into(), value(random, depth - 1))).collect()),
    }
}

/// A module either loads or has a fault, and a call either goes on or is refused. Nothing panics.
fn try_each(module: impl Fn(&mut Rng) -> Vec<u8>) {
    let folders = Folders::new();
    let plugins = folders.load();
    let mut loaded = [0, 0];
    for mut random in rounds() {
        // A plugin that no longer loads would otherwise keep its previous version.
        let _ = std::fs::remove_dir_all(folders.path("user/plugins"));
        plugins.reload().unwrap();
        folders.write_bytes(MODULE, &module(&mut random));
        plugins.reload().unwrap();
        let faults = faults(&plugins);
        assert!(faults.iter().all(|fault| fault.len() < 2_000), "{faults:?}");
        loaded[usize::from(faults.is_empty())] += 1;
        assert!(ordered().unwrap_or_else(|error| error).len() < 100_000);
    }
    assert!(loaded[0] > 0 && loaded[1] > 0, "{loaded:?}");
}

fn appending() -> [(Value, String); 1] {
    let declaration = json!({ "point": "shop::order/start", "parameters": ["items", "call"], "timeout": 0.2 });
    [(declaration, r#"(if (call $has (i32.const 1) «number») (then (call $append «"x"»)))"#.to_owned())]
}

#[test]
fn any_bytes() {
    let module = wat::module(&appending());
    try_each(|random| mutated(&module, random));
}

#[test]
fn any_declaration() {
    let fields = "interface point export name parameters order guard optional before after timeout file line";
    try_each(|random| {
        let mut extensions = appending();
        extensions[0].0[random.choice(Vec::from_iter(fields.split(' '))).unwrap()] = value(random, 1);
        wat::module(&extensions)
    });
}

/// The module takes the texts that it hands back from the host's function, so that one module serves every round.
#[test]
fn any_answer() {
    let body = "(local $length i32)
        (drop (call $call «text» «0»))
        (local.set $length (call $get (i32.const -1) (i32.const 2000) (i32.const 30000)))
        (drop (call $call «text» «1»))
        (call $set (i32.const 0) (i32.const 2000) (local.get $length) (call $text (i32.const -1)))";
    let (folders, texts) = (Folders::new(), std::sync::Arc::new(std::sync::Mutex::new([Value::Null, Value::Null])));
    folders.write_bytes(
        MODULE,
        &wat::module(&[(json!({ "point": "shop::echo/start", "parameters": ["value"] }), body.into())]),
    );
    let given = texts.clone();
    let text = move |which: usize| Ok::<_, String>(given.lock().unwrap()[which].clone());
    let _plugins = folders.builder().function("text", text).load().unwrap();

    for mut random in rounds() {
        let whole = value(&mut random, 3);
        let near = |value: &Value, random: &mut Rng| {
            let attempts = (0..20).map(|_| serde_json::from_slice(&mutated(value.to_string().as_bytes(), random)));
            attempts.flatten().next().unwrap_or_else(|| value.clone())
        };
        let seen = if random.bool() { near(&whole, &mut random) } else { value(&mut random, 3) };
        let now = if random.bool() { near(&seen, &mut random) } else { value(&mut random, 3) };
        *texts.lock().unwrap() = [now.clone(), seen.clone()];
        match echo(whole.clone()) {
            Ok(merged) if seen == now => assert_eq!(merged, whole),
            Ok(merged) if seen == whole => assert_eq!(merged, now),
            Ok(_) => {}
            Err(error) => assert!(error.contains("which item is which"), "{whole} {seen} {now}: {error}"),
        }
    }
}
