//! Warns of a turn that made the same calls as the one before, with the same results.

use hookpoint_agent::{Agent, Error, Message, Step, Warning, WarningKind};
use serde_json::Value;

/// The name, arguments and result of each call in this monologue's latest turn with calls.
#[derive(Default, PartialEq)]
struct Latest(Vec<(String, Value, String)>);

#[hookpoint::extension]
async fn repeated_calls(this: &mut Agent, result: &Result<Step, Error>) -> Result<(), Error> {
    let history = this.session().history();
    let results =
        history.iter().rev().map_while(|message| if let Message::Tool(result) = message { Some(result) } else { None });
    let (Ok(Step::Continue), Some(Message::Assistant(turn))) =
        (result, history.iter().rev().nth(results.clone().count()))
    else {
        return Ok(());
    };
    let calls = turn.calls.iter().rev().zip(results);
    let latest =
        Latest(calls.map(|(call, result)| (call.name.clone(), call.arguments.clone(), result.text.clone())).collect());

    if latest.0.is_empty() || latest != *this.monologue_state_mut() {
        *this.monologue_state_mut() = latest;
        return Ok(());
    }
    let names = Vec::from_iter(latest.0.iter().rev().map(|(name, ..)| name.as_str())).join(", ");
    this.hist_add_warning(Warning::new(WarningKind::RepeatedCalls, format!("the model repeated itself: {names}"))).await
}
