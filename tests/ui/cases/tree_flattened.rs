hookpoint::extensions!("trees/flattened");

fn main() {}
