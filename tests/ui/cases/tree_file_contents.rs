hookpoint::extensions!("trees/file_contents");

fn main() {}
