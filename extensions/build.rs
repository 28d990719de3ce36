fn main() {
    println!("cargo::rerun-if-changed=_functions");
    println!("cargo::rerun-if-changed=profiles");
}
