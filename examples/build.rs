fn main() {
    println!("cargo::rerun-if-changed=shop/_functions");
}
