//! The macros add no warning to a user's crate.

use crate::project::{BUILD_SCRIPT, Project};

const STRICT: &str = "\
#![forbid(unsafe_code, unused)]
#![deny(warnings, missing_docs, missing_debug_implementations, unreachable_pub, rust_2018_idioms)]
#![deny(unused_qualifications, unused_results, unused_lifetimes, single_use_lifetimes, trivial_casts)]
#![deny(clippy::pedantic, clippy::nursery, clippy::unwrap_used, clippy::expect_used, clippy::panic)]
#![allow(clippy::missing_const_for_fn)]
";

const EXTENSION: &str = "#[hookpoint::extension]\nfn trim(item: &mut String) {\n    item.truncate(8);\n}\n";

#[test]
fn a_strict_crate_of_any_edition_is_clean_under_clippy() {
    let project = Project::new("strict", &["strict2018", "strict2021", "strict2024"]);
    for edition in [2018, 2021, 2024] {
        let name = format!("strict{edition}");
        project.package(&name, edition, "");
        project.write(&format!("{name}/build.rs"), BUILD_SCRIPT);
        project.write(&format!("{name}/src/lib.rs"), &format!("{STRICT}{}", include_str!("strict_crate.rs")));
        project.write(&format!("{name}/_functions/{name}/Cart/add/start/_10_trim.rs"), EXTENSION);
    }

    project.succeeds("clippy --all-targets");
    assert_eq!(project.succeeds("test --lib").matches("1 passed").count(), 3);
}

#[test]
fn clippy_says_of_a_point_what_it_says_of_the_plain_function() {
    let source = r#"#![warn(clippy::needless_pass_by_value, clippy::shadow_unrelated)]
        MARK pub fn read(pointer: *const u8) -> u8 { unsafe { *pointer } }
        MARK pub fn count(items: &Vec<u8>, name: String) -> usize { items.len() + name.len() }
        pub struct Cart;
        MARK impl Cart {
            MARK pub fn weigh(&self, items: &Vec<u8>, name: String) -> usize { items.len() + name.len() }
            MARK #[expect(clippy::ptr_arg)] pub fn known(&self, text: &String) -> usize { text.len() }
        }"#;
    let project = Project::new("linted", &["linted"]);
    project.package("linted", 2024, "");
    let lints = |mark: &str| {
        // The mark has a line of its own, so that the columns are the same.
        project.write("linted/src/lib.rs", &source.replace("MARK", &format!("{mark}\n")));
        project.fails("clippy --message-format short")
    };

    let plain = lints("");
    assert_eq!(plain.lines().filter(|line| line.starts_with("linted/src/lib.rs:")).count(), 5, "{plain}");
    assert_eq!(lints("#[hookpoint::extensible]"), plain);
}
