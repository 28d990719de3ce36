//! Lets a user turn a section off by overriding its template with an empty file.

use hookpoint_agent::Error;

#[hookpoint::extension]
fn drop_empty(result: &mut Result<Vec<String>, Error>) {
    if let Ok(sections) = result {
        sections.retain(|section| !section.trim().is_empty());
    }
}
