fn main() {
    println!("cargo::rerun-if-changed=calls/_functions");
}
