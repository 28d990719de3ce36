hookpoint::extensions!("trees/private_module");

fn main() {}
