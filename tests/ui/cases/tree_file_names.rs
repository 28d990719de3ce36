hookpoint::extensions!("trees/file_names");

fn main() {}
