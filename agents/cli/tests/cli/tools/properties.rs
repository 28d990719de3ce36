//! An edit keeps a file's ACL and extended attributes, and so does `/undo`.

use std::path::Path;

use rustix::fs::{XattrFlags, getxattr, setxattr};

use super::stale::{delete, read, replace};
use crate::permissions::create;
use crate::plugins::{results, run};
use crate::support::Sandbox;

const ACL: &str = "system.posix_acl_access";

/// An ACL as Linux stores it, by which the user 1234 may write and the file's group may do nothing.
fn acl() -> Vec<u8> {
    const NOBODY: u32 = u32::MAX;
    let entries: [(u16, u16, u32); 5] =
        [(1, 6, NOBODY), (2, 6, 1234), (4, 0, NOBODY), (16, 6, NOBODY), (32, 0, NOBODY)];
    let mut bytes = 2u32.to_le_bytes().to_vec();
    for (tag, permissions, id) in entries {
        bytes.extend(tag.to_le_bytes());
        bytes.extend(permissions.to_le_bytes());
        bytes.extend(id.to_le_bytes());
    }
    bytes
}

fn attribute(path: &Path, name: &str) -> Option<Vec<u8>> {
    let mut value = [0; 256];
    let length = getxattr(path, name, &mut value[..]).ok()?;
    Some(value[..length].to_vec())
}

#[test]
fn an_acl_and_an_attribute_outlast_each_edit_and_its_undoing() {
    let sandbox = Sandbox::new();
    sandbox.write("a", "old");
    let path = sandbox.working_dir().join("a");
    setxattr(&path, ACL, &acl(), XattrFlags::empty()).unwrap();
    setxattr(&path, "user.origin", b"\xffmail", XattrFlags::empty()).unwrap();
    let assert_kept = |text| {
        assert_eq!(sandbox.read("a").unwrap(), text);
        assert_eq!([ACL, "user.origin"].map(|name| attribute(&path, name)), [Some(acl()), Some(b"\xffmail".to_vec())]);
    };
    let flags = ["--yes", "--session", "s"];
    results(&sandbox, &flags, [read("a"), replace("a", "old", "new"), create("a", "newer")]);
    assert_kept("newer");
    results(&sandbox, &flags, [delete("a")]);
    for text in ["newer", "old"] {
        run(&sandbox, &["--session", "s", "-p", "/undo"]).answer();
        assert_kept(text);
    }
}

#[test]
fn an_edited_file_does_not_gain_its_folders_default_acl() {
    let sandbox = Sandbox::new();
    sandbox.write("a", "old");
    setxattr(sandbox.working_dir(), "system.posix_acl_default", &acl(), XattrFlags::empty()).unwrap();
    results(&sandbox, &["--yes"], [replace("a", "old", "new"), create("b", "")]);
    assert_eq!(sandbox.read("a").unwrap(), "new");
    assert_eq!(["a", "b"].map(|name| attribute(&sandbox.working_dir().join(name), ACL).is_some()), [false, true]);
}
