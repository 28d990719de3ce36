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
