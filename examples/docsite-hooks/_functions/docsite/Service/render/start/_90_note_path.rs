use std::path::Path;

use hookpoint::Call;

use crate::Rendering;

#[hookpoint::extension]
fn note_path(path: &Path, call: &mut Call) {
    call.insert(Rendering(path.to_owned()));
}
