//! The third version removes a field.

mod host;

#[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
struct Line {
    count: u32,
}

#[hookpoint::extensible(module = "shop", was = "shop::put", arg(item, was = "name"))]
fn add(item: String, line: Line) -> Result<String, String> {
    Ok(format!("{} {item}", line.count))
}

fn main() {
    host::main(|item, count| add(item.to_owned(), Line { count }));
}
