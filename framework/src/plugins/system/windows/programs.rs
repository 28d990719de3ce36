//! What can be run, and what it needs.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::plugins::system::is_unix_program;
use crate::plugins::trust::File;

/// What a user has to have on the `PATH`, for messages.
pub const PYTHON_COMMANDS: &str = "`python` or `py`";
/// The interpreter's path within a virtual environment.
pub const PYTHON_OF_ENVIRONMENT: &str = "Scripts/python.exe";

/// The Python to use if the host names none.
pub fn find_python() -> Option<PathBuf> {
    python_on(&env::var_os("PATH")?)
}

/// Prefers `python`, which is what an active environment offers, to the launcher `py`.
fn python_on(path: &OsStr) -> Option<PathBuf> {
    // A relative entry would lead into the working directory, among files that nobody trusted.
    let folders = env::split_paths(path).filter(|folder| folder.is_absolute() && !has_only_store_stubs(folder));
    let folders = Vec::from_iter(folders);
    let names = ["python.exe", "python3.exe", "py.exe"].into_iter();
    let mut candidates = names.flat_map(|name| folders.iter().map(move |folder| folder.join(name)));
    // The Store's programs are reparse points that cannot be followed.
    candidates.find(|file| file.symlink_metadata().is_ok_and(|metadata| !metadata.is_dir()))
}

/// Windows comes with a `python.exe` that only advertises the Store. A Python from the Store takes its place, and adds
/// a folder beside it.
fn has_only_store_stubs(folder: &Path) -> bool {
    let is_pythons = |entry: fs::DirEntry| entry.file_name().to_string_lossy().starts_with("PythonSoftwareFoundation.");
    folder.file_name().is_some_and(|name| name.eq_ignore_ascii_case("WindowsApps"))
        && !fs::read_dir(folder).into_iter().flatten().flatten().any(is_pythons)
}

/// Whether programs need this environment variable in order to work at all.
pub fn is_essential(variable: &OsStr) -> bool {
    let essential = ["PATH", "PATHEXT", "COMSPEC", "SYSTEMDRIVE", "SYSTEMROOT", "WINDIR", "TEMP", "TMP"];
    essential.iter().any(|name| variable.eq_ignore_ascii_case(name))
}

/// Whether `file` was evidently meant to be run.
pub fn is_program(file: &File) -> bool {
    is_unix_program(&file.bytes) || file.has_ending(".exe") || is_batch(file)
}

fn is_batch(file: &File) -> bool {
    file.has_ending(".cmd") || file.has_ending(".bat")
}

/// Explains why the system would refuse to run `file`, more clearly than the system's own error would.
pub fn check_runnable(file: &File) -> Result<(), &'static str> {
    let has_bom = [&b"\xef\xbb\xbf"[..], b"\xff\xfe", b"\xfe\xff"].iter().any(|bom| file.bytes.starts_with(bom));
    if is_batch(file) && has_bom {
        Err("Windows cannot run a batch file that has a BOM; save it without")
    } else if file.has_ending(".luau") {
        Err("Windows cannot run it; to run it in the sandbox, remove its `#!` line")
    } else if is_batch(file) || (file.has_ending(".exe") && file.bytes.starts_with(b"MZ")) {
        Ok(())
    } else {
        Err("Windows cannot run it; make it an `.exe`, `.cmd` or `.bat` file, or end its name in `.py` or `.luau`")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn python_comes_before_the_launcher_and_the_stores_stub_is_none() {
        let root = tempfile::tempdir().unwrap();
        let add = |path: &str| {
            let file = root.path().join(path);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(&file, "").unwrap();
            Some(file)
        };
        let path = env::join_paths(["Windows", "WindowsApps", "Python"].map(|name| root.path().join(name))).unwrap();

        let alias = add(r"WindowsApps\python.exe");
        assert_eq!(python_on(&path), None);
        assert_eq!(add(r"Windows\py.exe"), python_on(&path));
        assert_eq!(add(r"Python\python.exe"), python_on(&path));
        add(r"WindowsApps\PythonSoftwareFoundation.Python.3.12_qbz5n2kfra8p0\python.exe");
        assert_eq!(python_on(&path), alias);
    }
}
