//! The `hookpoint` command: arguments, terminal and wiring.

mod args;
mod terminal;

use std::process::ExitCode;

use clap::Parser;
use hookpoint_agent::{Agent, AgentContext, Error, Toolbox, connect};
// Naming the crate is what links its extensions.
use hookpoint_extensions as _;

use crate::args::Args;

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    match ask(Args::parse()).await {
        Ok(answer) => match terminal::print_answer(&answer) {
            Ok(()) => ExitCode::SUCCESS,
            Err(error) => {
                terminal::print_error(&format!("cannot write the answer: {error}"));
                ExitCode::FAILURE
            }
        },
        Err(error) => {
            terminal::print_error(&error.to_string());
            exit_code(&error)
        }
    }
}

async fn ask(args: Args) -> Result<String, Error> {
    if args.prompt.trim().is_empty() {
        return Err(Error::Config("the prompt is empty".to_owned()));
    }
    let model =
        args.model.ok_or_else(|| Error::Config("no model is configured: pass --model PROVIDER/NAME".to_owned()))?;
    let model = connect(&model, args.base_url.as_deref())?;
    let context = AgentContext::new(Agent::new(model, Toolbox::linked()?, ".")?);
    tokio::select! {
        // Polled first, so that the handler is in place before any work starts.
        biased;
        Ok(()) = tokio::signal::ctrl_c() => Err(Error::Cancelled),
        answer = context.communicate(args.prompt) => answer,
    }
}

fn exit_code(error: &Error) -> ExitCode {
    ExitCode::from(match error {
        Error::Config(_) => 2,
        Error::LoopLimit(_) => 3,
        Error::Cancelled => 130,
        _ => 1,
    })
}
