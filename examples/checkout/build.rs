fn main() {
    println!("cargo::rerun-if-changed=_functions");
}
