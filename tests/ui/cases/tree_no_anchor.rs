hookpoint::extensions!("trees/no_anchor");

fn main() {}
