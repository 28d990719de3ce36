hookpoint::extensions!("trees/fused");

fn main() {}
