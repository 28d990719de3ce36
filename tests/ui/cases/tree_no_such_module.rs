hookpoint::extensions!("trees/no_such_module");

fn main() {}
