//! What can be run, and what it needs.

use std::ffi::OsStr;
use std::path::PathBuf;

use crate::plugins::system::is_unix_program;
use crate::plugins::trust::File;

/// What a user has to have on the `PATH`, for messages.
pub const PYTHON_COMMANDS: &str = "`python3`";
/// The interpreter's path within a virtual environment.
pub const PYTHON_OF_ENVIRONMENT: &str = "bin/python";

/// The Python to use if the host names none.
pub fn find_python() -> Option<PathBuf> {
    Some("python3".into())
}

/// Whether programs need this environment variable in order to work at all.
pub fn is_essential(variable: &OsStr) -> bool {
    variable == "PATH"
}

/// Whether `file` was evidently meant to be run.
pub fn is_program(file: &File) -> bool {
    is_unix_program(&file.bytes)
}

/// Explains why the system would refuse to run `file`, more clearly than the system's own error would.
pub fn check_runnable(file: &File) -> Result<(), &'static str> {
    let first_line = file.bytes.split(|&byte| byte == b'\n').next().unwrap_or_default();
    if !file.is_executable {
        Err("it has no execute permission; `chmod +x` it, or end its name in `.py` or `.luau`")
    } else if first_line.starts_with("\u{feff}".as_bytes())
        || (first_line.starts_with(b"#!") && first_line.ends_with(b"\r"))
    {
        Err("the system cannot run a script that has a BOM or CRLF line ends; save it without")
    } else {
        Ok(())
    }
}
