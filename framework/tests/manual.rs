//! The manual's one block that compiles only inside a tree, and so cannot be a doctest.

use std::fs;
use std::path::Path;

#[test]
fn the_manuals_tree_file_is_the_shop_examples() {
    let read = |path| fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)).unwrap();
    let manual = read("docs/extensions.md");
    let blocks = manual.split("```rust,ignore\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    assert_eq!(Vec::from_iter(blocks), [read("examples/shop/_functions/shop/cart/Cart/add/start/_10_trim.rs")]);
}
