//! Every built-in behaviour of the Hookpoint agent, one file each under `_functions/`.
//!
//! `src/` holds what several of them share. The crate exports nothing.
//! It is linked, and takes effect, only if the binary names it:
//!
//! ```
//! use hookpoint_extensions as _;
//! ```

mod commands;
mod items;
mod leaks;
mod prompts;
mod user_files;

hookpoint::extensions!("_functions");
