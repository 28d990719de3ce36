hookpoint::extensions!("trees/no_such_point");

fn main() {}
