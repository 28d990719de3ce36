use std::borrow::Cow;
use std::path::Path;

#[hookpoint::extension]
fn from_root(path: &mut Cow<'_, Path>) {
    if let Ok(relative) = path.strip_prefix("/") {
        *path = relative.to_owned().into();
    }
}
