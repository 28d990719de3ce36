//! A scratch cargo workspace.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

pub const BUILD_SCRIPT: &str =
    "//! Watches the tree.\nfn main() {\n    println!(\"cargo::rerun-if-changed=_functions\");\n}\n";

pub struct Project(PathBuf);

impl Project {
    pub fn new(name: &str, members: &[&str]) -> Self {
        let project = Self(scratch().join(name));
        fs::remove_dir_all(&project.0).ok();
        project.write(
            "Cargo.toml",
            &format!("[workspace]\nresolver = '3'\nmembers = {members:?}\n[profile.release]\nlto = 'fat'\n"),
        );
        // The same versions as our own build, so that cargo needs no network.
        fs::copy(repository().join("Cargo.lock"), project.0.join("Cargo.lock")).unwrap();
        project
    }

    /// Adds a package that depends on `hookpoint`. `more` goes on with its `[dependencies]`.
    pub fn package(&self, name: &str, edition: u32, more: &str) {
        self.manifest(
            name,
            &format!("name = '{name}'\nedition = '{edition}'"),
            &format!("hookpoint.path = {:?}\n{more}", framework()),
        );
    }

    pub fn manifest(&self, folder: &str, package: &str, dependencies: &str) {
        self.write(&format!("{folder}/Cargo.toml"), &format!("[package]\n{package}\n[dependencies]\n{dependencies}\n"));
    }

    pub fn write(&self, path: &str, contents: &str) {
        let path = self.0.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.0.join(path)
    }

    pub fn remove(&self, path: &str) {
        fs::remove_file(self.0.join(path)).unwrap();
    }

    /// Returns standard output.
    #[track_caller]
    pub fn succeeds(&self, arguments: &str) -> String {
        let output = self.cargo(arguments);
        assert!(output.status.success(), "cargo {arguments}:\n{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// Returns standard error.
    #[track_caller]
    pub fn fails(&self, arguments: &str) -> String {
        let output = self.cargo(arguments);
        assert!(!output.status.success(), "cargo {arguments} succeeded");
        String::from_utf8(output.stderr).unwrap()
    }

    fn cargo(&self, arguments: &str) -> Output {
        Command::new(env!("CARGO"))
            .args(arguments.split(' '))
            .current_dir(&self.0)
            .env("CARGO_TARGET_DIR", scratch().join("target"))
            .env("CARGO_NET_OFFLINE", "true")
            .env("CARGO_TERM_QUIET", "true")
            .env("CARGO_TERM_COLOR", "never")
            .env_remove("OUT_DIR")
            .output()
            .unwrap()
    }
}

pub fn framework() -> PathBuf {
    repository().join("framework")
}

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// A file that a debug build made.
pub fn built(name: &str) -> PathBuf {
    scratch().join("target/debug").join(name)
}

fn scratch() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("crates")
}
