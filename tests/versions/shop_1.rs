//! The first version of a host.

mod host;

#[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
struct Line {
    count: u32,
    note: String,
}

#[hookpoint::extensible(module = "shop")]
fn put(name: String, line: Line) -> Result<String, String> {
    Ok(format!("{} {name}{}", line.count, line.note))
}

fn main() {
    host::main(|item, count| put(item.to_owned(), Line { count, note: String::new() }));
}
