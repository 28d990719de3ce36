//! Notes what the model knows of a file that it has just read or written.
//! If a hook has changed the file since the edit, the model is shown how, so that it still knows the file.

use std::path::Path;
use std::time::Duration;

use hookpoint::Call;
use hookpoint_agent::files::{FileUse, FileVersion, editable_text};
use hookpoint_agent::{Agent, Error, ToolContext};
use similar::TextDiff;

use crate::seen_files::{self, Extent, Seen};

const FILE_TOOLS: [&str; 4] = ["read_file", "create_file", "replace_in_file", "delete_snippet"];
const LONGEST_DIFF: usize = 16 * 1024;

#[hookpoint::extension]
fn note_seen_files(this: &mut Agent, tool_name: &str, result: &mut Result<String, Error>, call: &Call) {
    // An interrupted call may have left this behind, so it counts only if a file tool has just succeeded.
    let file_use = FileUse::take(this.tool_context()).filter(|_| FILE_TOOLS.contains(&tool_name) && !call.skipped());
    let (Some(file_use), Ok(output)) = (file_use, result) else { return };
    match file_use {
        FileUse::Read { path, version, lines, reaches_end, .. } => {
            let extent = match extent_of(this, &path, &version)
                .filter(|it| *it != Extent::Altered)
                .unwrap_or(Extent::Lines(0))
            {
                Extent::Lines(known) if lines.start <= known && reaches_end => Extent::Whole,
                Extent::Lines(known) if lines.start <= known => Extent::Lines(known.max(lines.end)),
                unchanged => unchanged,
            };
            seen_files::set_from_result(this, &path, &Seen { version, extent });
        }
        FileUse::Wrote { path, based_on, content, .. } => {
            let extent = match based_on.map_or(Some(Extent::Whole), |version| extent_of(this, &path, &version)) {
                Some(extent @ (Extent::Whole | Extent::Altered)) => extent,
                // The edit may have moved the lines.
                Some(Extent::Lines(_)) => Extent::Lines(0),
                None => return,
            };
            let version = tell_of_later_change(this.tool_context(), &path, &content, output);
            seen_files::set(this, &path, &Seen { version: FileVersion::of_content(&content), extent });
            seen_files::set_from_result(this, &path, &Seen { version, extent });
        }
        _ => {}
    }
}

/// How much the model has seen of this version of the file.
fn extent_of(agent: &Agent, path: &Path, version: &FileVersion) -> Option<Extent> {
    seen_files::get(agent, path).filter(|seen| seen.version == *version).map(|seen| seen.extent)
}

/// Adds to `output` how the file differs from what was `written`. Returns the version that the model then knows.
fn tell_of_later_change(context: &ToolContext, path: &Path, written: &[u8], output: &mut String) -> FileVersion {
    let old = String::from_utf8_lossy(written);
    let Some(new) = editable_text(context, path).filter(|new| *new != old) else {
        return FileVersion::of_content(written);
    };
    let diff =
        TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(&*old, &*new).unified_diff().to_string();
    // Keys were masked before this extension ran, so a diff that has one is not shown.
    if diff.len() > LONGEST_DIFF || context.secrets().appear_in(&diff) {
        *output += "\n[The file has changed again since this edit, perhaps by a hook.]";
        return FileVersion::of_content(written);
    }
    *output += &format!("\n[The file has changed again since this edit, perhaps by a hook:]\n{diff}");
    FileVersion::of_content(new.as_bytes())
}
