hookpoint::extensions!("trees/signatures");

fn main() {}
