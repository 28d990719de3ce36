hookpoint::extensions!("trees/not_the_key");

fn main() {}
