//! Large values: lists of bytes, and many long strings.

use fastrand::Rng;
use hookpoint::{Plugins, dynamic, extensible};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::support::*;

const MEGABYTE: usize = 1_000_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct File {
    name: String,
    ratio: Option<f64>,
    data: Vec<u8>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Prompt {
    turn: u32,
    images: Vec<String>,
}

#[extensible(module = "large")]
fn measure(_bytes: &[u8]) -> Result<Value, String> {
    Ok(Value::Null)
}

#[extensible(module = "large")]
fn store(files: Vec<File>) -> Result<Vec<File>, String> {
    Ok(files)
}

#[extensible(module = "large")]
async fn store_later(files: Vec<File>) -> Result<Vec<File>, String> {
    Ok(files)
}

#[extensible(module = "large")]
fn send(prompt: Prompt) -> Result<Prompt, String> {
    Ok(prompt)
}

/// A script gets these bytes as a lazy list.
#[extensible(module = "large")]
fn narrow(_list: Vec<u8>, _script: usize) -> Result<Value, String> {
    Ok(Value::Null)
}

/// It gets the same numbers from here as a plain table.
#[extensible(module = "large")]
fn wide(_list: Vec<u16>, _script: usize) -> Result<Value, String> {
    Ok(Value::Null)
}

fn write(folders: &Folders, place: &str, options: &str, body: &str) {
    let source = format!("return hookpoint.extension({{ timeout = 600, {options} }}, function(args)\n{body}\nend)");
    folders.write(&format!("user/plugins/a/_functions/large/{place}/_50_a.luau"), &source);
}

#[track_caller]
fn load(folders: &Folders, place: &str, options: &str, body: &str) -> Plugins {
    write(folders, place, options, body);
    folders.default_builder().load().unwrap()
}

fn bytes(length: usize) -> Vec<u8> {
    let mut bytes = Vec::from_iter(0..=250).repeat(length / 251 + 1);
    bytes.truncate(length);
    bytes
}

fn file(name: &str, length: usize) -> File {
    File { name: name.to_owned(), ratio: None, data: bytes(length) }
}

#[test]
fn a_script_reads_more_bytes_than_a_plain_table_could_hold() {
    let folders = Folders::new();
    let body = "local bytes = args.bytes
        local first
        for _, byte in ipairs(bytes) do first = byte break end
        return hookpoint.answer({ #bytes, first, bytes[#bytes], table.concat(bytes, ' ', 2, 3), table.find(bytes, 9),
            table.move(bytes, 252, 253, 1, {}), string.char(table.unpack(bytes, 66, 67)) })";
    let _plugins = load(&folders, "measure/start", "", body);
    let bytes = bytes(20 * MEGABYTE);
    for _ in 0..2 {
        assert_eq!(measure(&bytes), Ok(json!([bytes.len(), 0, bytes.last(), "1 2", 10, [0, 1], "AB"])));
    }
}

#[test]
fn a_guard_that_only_reads_bytes_changes_nothing() {
    for (length, body) in [
        (7 * MEGABYTE, "assert(#args.files[1].data == 7e6)"),
        (300, "local data = args.files[1].data data[1] = 7 data[1] = 0"),
        (300, "table.freeze(args.files[1].data)"),
        (300, "args.files = table.clone(args.files) args.files[1].data = table.clone(args.files[1].data)"),
    ] {
        let folders = Folders::new();
        let _plugins = load(&folders, "store/start", "guard = true", body);
        let files = vec![file("a", length)];
        assert_eq!(store(files.clone()).map(|stored| stored == files), Ok(true), "{body}");
    }
}

#[test]
fn a_guard_cannot_change_bytes() {
    for body in ["args.files[1].data[300] = 0", "table.clear(args.files[1].data)", "args.files[1].data = {}"] {
        let folders = Folders::new();
        let _plugins = load(&folders, "store/start", "guard = true", body);
        let error = store(vec![file("a", 300)]).unwrap_err();
        assert!(error.contains("a guard only reads"), "{body}: {error}");
    }
}

#[test]
fn bytes_come_back_with_the_change_that_was_made() {
    type Edit = fn(&mut Vec<File>);
    let edits: [(&str, Edit); 7] = [
        ("it[1].name = 'new'", |it| it[0].name = "new".into()),
        ("it[2].data[400] = 255", |it| it[1].data[399] = 255),
        ("table.insert(it[1].data, 9)", |it| it[0].data.push(9)),
        ("table.clear(it[2].data)", |it| it[1].data.clear()),
        ("it[1].data = it[2].data", |it| it[0].data = it[1].data.clone()),
        ("it[1], it[2] = it[2], it[1]", |it| it.swap(0, 1)),
        ("table.freeze(it[2].data) table.remove(it, 1)", |it| drop(it.remove(0))),
    ];
    for (place, value) in [("store/start", "files"), ("store/end", "result")] {
        for (body, edit) in edits {
            let folders = Folders::new();
            let _plugins = load(&folders, place, "", &format!("local it = args.{value} {body}"));
            let mut files = vec![file("a", 300), File { ratio: Some(f64::INFINITY), ..file("b", 400) }];
            let stored = store(files.clone());
            edit(&mut files);
            assert_eq!(stored, Ok(files), "{place}: {body}");
        }
    }
}

#[test]
fn a_change_beside_many_bytes_or_among_them_is_taken() {
    let folders = Folders::new();
    let _plugins = load(&folders, "store/start", "", "args.files[1].name = 'new' args.files[1].data[3e6] = 255");
    let mut expected = file("new", 3 * MEGABYTE);
    expected.data[3 * MEGABYTE - 1] = 255;
    assert_eq!(store(vec![file("a", 3 * MEGABYTE)]).map(|stored| stored == [expected]), Ok(true));
}

#[test]
fn a_number_that_is_no_byte_is_named() {
    let folders = Folders::new();
    let _plugins = load(&folders, "store/start", "", "args.files[1].data[2] = 256");
    let error = store(vec![file("a", 300)]).unwrap_err();
    assert!(error.contains("wrong type") && error.contains("`files[0].data[1]`"), "{error}");
}

#[test]
fn bytes_are_there_at_end_and_after_a_wait() {
    let folders = Folders::new();
    write(&folders, "store_later/end", "", "hookpoint.host.pause() args.files[1].name = 'a' args.result = args.files");
    let pause = |()| async {
        tokio::task::yield_now().await;
        Ok::<_, String>(())
    };
    write(&folders, "store_later/start", "", "hookpoint.host.pause() args.files[1].data[1] = 9");
    let _plugins = folders.default_builder().async_function("pause", pause).load().unwrap();
    let mut expected = file("a", 300);
    expected.data[0] = 9;
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    assert_eq!(runtime.block_on(store_later(vec![file("a", 300)])), Ok(vec![expected]));
}

#[test]
fn any_other_extension_sees_bytes_as_numbers() {
    let _folders = Folders::new();
    let rename = dynamic::start("large::store").asks(["files"]).build(|view| {
        let mut files = view.get("files").unwrap().clone();
        assert_eq!(files[0]["data"], json!(bytes(300)));
        files[0]["name"] = json!("new");
        view.set("files", files);
        Ok(())
    });
    let _handle = rename.unwrap().register();
    assert_eq!(store(vec![file("a", 300)]), Ok(vec![file("new", 300)]));
}

#[test]
fn what_was_read_does_not_count_towards_the_size_of_the_answer() {
    let images = Vec::from_iter(('a'..).take(14).map(|letter| letter.to_string().repeat(5 * MEGABYTE)));
    let prompt = Prompt { turn: 0, images };
    for (body, turn) in [("assert(#args.prompt.images == 14)", 0), ("args.prompt.turn += 1", 1)] {
        let folders = Folders::new();
        let _plugins = load(&folders, "send/start", "", body);
        let sent = send(prompt.clone()).map(|sent| (sent.turn, sent.images == prompt.images));
        assert_eq!(sent, Ok((turn, true)), "{body}");
    }
}

#[test]
fn copies_of_what_was_read_do_count() {
    for body in
        ["args.files = table.create(100, args.files[1])", "hookpoint.json({ args.files, args.files, args.files })"]
    {
        let folders = Folders::new();
        let _plugins = load(&folders, "store/start", "", body);
        let error = store(vec![file("a", MEGABYTE)]).map(drop).unwrap_err();
        assert!(error.contains("larger than 64 MiB"), "{body}: {error}");
    }
}

#[test]
fn unpack_sees_the_bytes_however_a_file_names_it() {
    for body in [
        "return hookpoint.answer(select('#', table.unpack(args.bytes)))",
        "return hookpoint.answer(select('#', unpack(args.bytes)))",
        "unpack = unpack or table.unpack return hookpoint.answer(select('#', table.unpack(args.bytes)))",
    ] {
        let folders = Folders::new();
        let _plugins = load(&folders, "measure/start", "", body);
        assert_eq!(measure(&bytes(300)), Ok(json!(300)), "{body}");
    }
}

#[test]
fn the_shortcuts_of_table_functions_see_the_bytes() {
    let folders = Folders::new();
    let body = "local longer, cleared = table.clone(args.bytes), table.clone(args.bytes)
        table.insert(longer, 1) table.clear(cleared)
        return hookpoint.answer({ #longer, #cleared })";
    let _plugins = load(&folders, "measure/start", "", body);
    assert_eq!(measure(&bytes(300)), Ok(json!([301, 0])));
}

/// What a script can do with `list`. Each gives values to compare, or changes the list.
const USES: &[&str] = &[
    "return #list, rawlen(list), table.getn(list), table.maxn(list), type(list), typeof(list)",
    "return list[0], list[1], list[1.5], list[300], list[301], list[-1], list['1'], list[0 / 0], list.x",
    "return rawget(list, 2), rawget(list, 301), table.isfrozen(list), getmetatable(list) == getmetatable(args.list)",
    "local sum = 0 for index, byte in list do sum += index * byte end return sum",
    "local sum = 0 for index, byte in pairs(list) do sum += index * byte end return sum",
    "local sum = 0 for index, byte in ipairs(list) do sum += index * byte end return sum",
    "local sum = 0 for index, byte in next, list do sum += index * byte end return sum",
    "local next = next local sum = 0 for index, byte in next, list do sum += index * byte end return sum",
    "return { next(list) }, { next(list, 7) }, { next(list, #list) }",
    "return next(list, 'x')",
    "return unpack(list)",
    "return table.unpack(list)",
    "local spread = table.unpack return spread(list, 1, 5)",
    "return table.unpack(list, 298, 303)",
    "return table.unpack(list, -1, 2)",
    "return table.concat(list), table.concat(list, ',', 290), table.concat(list, ',', '3', 4.5), table.concat(list, ',', 4, 3)",
    "return table.concat(list, ',', 1, 400)",
    "return table.find(list, 7), table.find(list, 7, 20), table.find(list, 999), table.find(list, '7')",
    "return table.move(list, 5, 9, 1, {})",
    "return hookpoint.json(list), hookpoint.host.same(list)",
    "local copy = table.clone(list) copy[1] = 99 return copy",
    "local copy = {} for key, item in list do copy[key] = item end return setmetatable(copy, getmetatable(list))",
    "list[3] = 200",
    "list[3] = 256",
    "list[3] = 0.5",
    "list[#list + 1] = 1",
    "list[#list] = nil",
    "list[nil] = 1",
    "for index, byte in list do list[index] = byte * 2 end",
    "for index, byte in pairs(list) do list[index] = byte + 100 end",
    "for index, byte in ipairs(list) do list[index] = -byte end",
    "rawset(list, 2, 77)",
    "table.insert(list, 5)",
    "table.insert(list, 1, 5)",
    "return table.remove(list), table.remove(list, 1)",
    "table.sort(list)",
    "table.sort(list, function(a, b) return a > b end)",
    "table.move(list, 1, 10, 5)",
    "table.move({ 1, 2 }, 1, 2, 7, list)",
    "table.clear(list) local left = #list for index = 1, 300 do list[index] = 1 end return left",
    "table.freeze(list)",
    "setmetatable(list, { __index = function() return 1 end }) return list[999]",
];

#[test]
fn a_script_cannot_tell_a_list_of_bytes_from_any_other_list() {
    let (folders, mut rng) = (Folders::new(), Rng::with_seed(28));
    let mut scripts = Vec::from_iter((0..USES.len()).map(|index| vec![index]));
    scripts.extend((0..200).map(|_| Vec::from_iter((0..3).map(|_| rng.usize(..USES.len())))));

    let uses = String::from_iter(USES.iter().map(|body| format!("function(list) {body} end,\n")));
    let listed = format!("{scripts:?}").replace('[', "{").replace(']', "}");
    let body = format!(
        "local uses, scripts, seen = {{ {uses} }}, {listed}, {{}}
        local function show(value)
            local has_json, json = pcall(hookpoint.json, value)
            return if has_json then json else 'no JSON'
        end
        for _, index in scripts[args.script + 1] do
            local outcome = table.pack(pcall(uses[index + 1], args.list))
            for place = 1, if outcome[1] then outcome.n else 1 do
                table.insert(seen, show(outcome[place]))
            end
        end
        table.insert(seen, show(args.list))
        args.list = {{}}
        return hookpoint.answer(seen)"
    );
    write(&folders, "narrow/start", "", &body);
    write(&folders, "wide/start", "", &body);
    let _plugins = folders.default_builder().function("same", |value: Value| Ok::<_, String>(value)).load().unwrap();

    let mut failures = 0;
    for (number, script) in scripts.iter().enumerate() {
        let plain = wide(bytes(300).into_iter().map(u16::from).collect(), number).unwrap();
        let uses = Vec::from_iter(script.iter().map(|&index| USES[index]));
        failures += usize::from(script.len() == 1 && plain[0] == "false");
        assert_eq!(narrow(bytes(300), number), Ok(plain), "{uses:#?}");
    }
    assert_eq!(failures, 3, "only a wrong key, a wrong range and a nil index are errors");
}
