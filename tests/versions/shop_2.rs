//! The second version renames the point and an argument.

mod host;

#[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
struct Line {
    count: u32,
    note: String,
}

#[hookpoint::extensible(module = "shop", was = "shop::put", arg(item, was = "name"))]
fn add(item: String, line: Line) -> Result<String, String> {
    Ok(format!("{} {item}{}", line.count, line.note))
}

fn main() {
    host::main(|item, count| add(item.to_owned(), Line { count, note: String::new() }));
}
