//! Adds the user's and the project's `AGENTS.md`, `CLAUDE.md` and `.claude/rules/`, with the files that they import.

use hookpoint_agent::{Agent, Error};

use crate::instructions::{self, Reader};

#[hookpoint::extension]
fn rules(this: &Agent, sections: &mut Vec<String>) -> Result<(), Error> {
    let mut reader = Reader::new(this.tool_context());
    for file in instructions::files(this.tool_context()) {
        reader.read(&file, &[])?;
    }
    for fault in &reader.faults {
        this.log_fault(fault);
    }
    for section in &reader.sections {
        sections.push(section.render(this)?);
    }
    Ok(())
}
