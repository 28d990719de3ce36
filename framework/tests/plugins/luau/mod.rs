//! What is particular to Luau.

mod large;
mod limits;
mod reach;
mod repeated;
mod round_trip;
mod values;
mod verdicts;
mod writing;

use hookpoint::Plugins;

use crate::support::*;

/// Writes an extension on `echo` whose body is on line 2.
fn write(folders: &Folders, plugin: &str, options: &str, body: &str) {
    let source = format!("return hookpoint.extension({{ {options} }}, function(args)\n{body}\nend)");
    folders.write(&format!("user/plugins/{plugin}/{ECHO}/_50_{plugin}.luau"), &source);
}

#[track_caller]
fn load(folders: &Folders, options: &str, body: &str) -> Plugins {
    write(folders, "a", options, body);
    folders.builder().fail_on_faults().load().unwrap()
}
