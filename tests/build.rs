// `extensions!` asks for a build script, and the cases in `ui/` inherit this one's `OUT_DIR`.
fn main() {
    println!("cargo::rerun-if-changed=build.rs");
}
