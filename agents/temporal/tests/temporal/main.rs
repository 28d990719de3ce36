//! The binary, against Temporal's real development server on loopback and a scripted model.

mod calendars;
mod commands;
mod gate;
mod promises;
mod released;
mod support;
