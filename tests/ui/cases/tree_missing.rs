hookpoint::extensions!("trees/absent");

fn main() {}
