hookpoint::extensions!("_functions");
