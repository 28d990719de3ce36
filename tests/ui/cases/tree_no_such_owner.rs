hookpoint::extensions!("trees/no_such_owner");

fn main() {}
