//! `--trace-hooks`.

use hookpoint::Handle;
use hookpoint::dynamic::{self, Change, Step};
use hookpoint_agent::Error;

use crate::{points, terminal};

pub fn start(glob: &str) -> Result<Handle, Error> {
    let trace = dynamic::trace(points::qualified(glob), print);
    Ok(trace.map_err(|error| Error::Config(format!("--trace-hooks: {error}")))?.register())
}

fn print(step: &Step<'_>) {
    let line = step.to_string();
    // A step truncates long values, and a truncated API key would no longer be recognised and masked.
    let shown = match step.changes().first().filter(|_| step.changes().iter().any(holds_a_secret)) {
        Some(first) => format!(
            "{} (changed a value that holds a key)",
            line.split(&format!(" {}: ", first.name())).next().unwrap_or_default()
        ),
        None => line,
    };
    terminal::print_aside(&shown.replacen("hookpoint_agent::", "", 1));
}

fn holds_a_secret(change: &Change<'_>) -> bool {
    change
        .before()
        .into_iter()
        .chain(change.after())
        .map(ToString::to_string)
        .any(|text| terminal::masked(text.clone()) != text)
}
