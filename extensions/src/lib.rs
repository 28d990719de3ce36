//! Every built-in behaviour of the Hookpoint agent, one file each under `_functions/`.
//!
//! `src/` holds what several of them share. The crate exports nothing.
//! It is linked, and takes effect, only if the binary names it:
//!
//! ```
//! use hookpoint_extensions as _;
//! ```

#![cfg_attr(not(test), warn(unused_crate_dependencies))]

mod argument_types;
mod commands;
mod compaction;
mod folders;
mod front_matter;
mod items;
mod leaks;
mod markdown_commands;
mod masks;
mod mcp;
mod placeholders;
mod prompts;
mod settings_file;
mod skills;
mod user_files;

hookpoint::extensions!("_functions");
hookpoint::extensions!("profiles/read_only", profile = "read_only");

hookpoint_agent::register_agent!(include_str!("../agents/browsing.json"));
hookpoint_agent::register_agent!(include_str!("../agents/planning.json"));
hookpoint_agent::register_agent!(include_str!("../agents/review.json"));
