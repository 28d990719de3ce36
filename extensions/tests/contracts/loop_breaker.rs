use hookpoint::{Extension, Start, extension_fn};
use hookpoint_agent::{Agent, Error, Message, Step, Turn, Warning, WarningKind};
use serde_json::json;

use crate::support::{Reply, Rig, calls_echo, echo_call, says, turn};

fn empties(count: usize) -> impl Iterator<Item = Reply> {
    (0..count).map(|_| says(" "))
}

#[tokio::test]
async fn mixed_kinds_share_one_count() {
    let rig = Rig::new([
        calls_echo("a"),
        calls_echo("a"),
        says(""),
        turn(json!({ "reasoning": "hm", "usage": { "input_tokens": 30, "output_tokens": 4 } })),
        turn(json!({ "text": "The answer is", "stop": "token_limit" })),
        says("<tool_call>{"),
    ]);

    let outcome = rig.ask().await;
    let notice = &format!(
        "stopped after 5 unusable responses in a row, to limit the cost (about {} tokens in and 19 out so far). \
         The setting is `max_consecutive_unusable_responses`.",
        rig.context.agent().await.usage().input_tokens
    );
    assert_eq!(outcome, Err(Error::LoopLimit(notice.clone())));
    assert_eq!(rig.warnings(), ["repeated_calls", "empty", "reasoning_only", "cut_off", "leaked_call"]);
    assert_eq!(rig.items().iter().filter(|item| item.contains(notice)).count(), 1);
    assert_eq!(rig.prompts().len(), 6, "nothing is retried");
}

#[tokio::test]
async fn two_warnings_in_one_iteration_count_once() {
    let malformed = json!([{ "name": "echo", "raw_arguments": "{\"te" }]);
    let cut = || turn(json!({ "calls": [echo_call("whole")], "malformed_calls": malformed, "stop": "token_limit" }));
    let rig = Rig::new([cut(), cut(), cut(), cut(), says("done")]);

    assert_eq!(rig.ask().await.unwrap(), "done");
    assert_eq!(rig.warnings(), ["cut_off", "malformed_call"].repeat(4));
    assert!(
        !rig.history().await.iter().any(|message| matches!(message, Message::Tool(_))),
        "nothing in a cut turn runs"
    );
}

#[tokio::test]
async fn a_good_iteration_resets_the_count() {
    let rig = Rig::new(empties(4).chain([calls_echo("a")]).chain(empties(4)).chain([says("done")]));
    assert_eq!(rig.ask().await.unwrap(), "done");
}

#[tokio::test]
async fn a_new_monologue_resets_the_count() {
    let rig = Rig::new(empties(9).chain([says("done")]));
    assert!(matches!(rig.ask().await, Err(Error::LoopLimit(_))));
    assert_eq!(rig.ask().await.unwrap(), "done");
}

#[tokio::test]
async fn calls_are_repeats_only_with_the_same_results_in_the_same_monologue() {
    let rig = Rig::new([calls_echo("a"), says("one"), calls_echo("a"), calls_echo("a"), says("two")]);
    rig.ask().await.unwrap();
    let vary = hookpoint::extension_fn!(end = hookpoint_agent::Agent::run_tool, |this: &hookpoint_agent::Agent,
                                                                                 result: &mut Result<
        String,
        Error,
    >| {
        *result = Ok(if this.iteration() == 1 { "a" } else { "changed" }.into());
    });
    rig.ask_with([vary]).await.unwrap();
    assert!(rig.warnings().is_empty());
}

#[tokio::test]
async fn the_model_reads_static_text_and_the_log_gets_the_detail() {
    let malformed = |raw| turn(json!({ "malformed_calls": [{ "name": "echo", "raw_arguments": raw }] }));
    let rig = Rig::new([malformed("{first"), malformed("{second"), says("done")]);
    rig.ask().await.unwrap();

    let sent = &rig.prompts()[2].messages;
    assert!(matches!(&sent[..], [_, first @ Message::Warning { .. }, second] if first == second), "{sent:?}");
    assert!(!json!(sent).to_string().contains("{first") && json!(rig.events()).to_string().contains("{first"));
}

#[tokio::test]
async fn max_iterations_stops_any_other_loop() {
    let rig = Rig::new((0..200).map(|count| calls_echo(&count.to_string())));
    let Err(Error::LoopLimit(notice)) = rig.ask().await else { panic!("the loop was not stopped") };
    assert!(notice.starts_with("stopped after 200 iterations without an answer, to limit the cost (about "));
    assert!(notice.ends_with("out so far). The setting is `max_iterations`."), "{notice}");
}

/// Clears every error of an iteration. It panics past the limit, so that an endless loop does not hang the test.
fn clear_errors() -> Extension {
    extension_fn!(end = Agent::handle_exception, |this: &Agent, result: &mut Result<(), Error>| {
        assert!(this.iteration() <= 201, "the loop went past `max_iterations`");
        *result = Ok(());
    })
}

#[tokio::test]
async fn no_extension_takes_the_loop_past_max_iterations() {
    let broken = || Err::<(), _>(Error::Extension("broken".into()));
    let meddlers = [
        extension_fn!(start = Agent::iterate, order = 0, move || broken()),
        extension_fn!(start = Agent::iterate, order = 0, || Start::Return(Ok(Step::Continue))),
        extension_fn!(start = Agent::iterate, order = 0, |iteration: &mut u64| *iteration = 1),
        extension_fn!(start = Agent::read_prompt, move || broken()),
        extension_fn!(end = Agent::iterate, order = 0, move || broken()),
        extension_fn!(end = Agent::iterate, |this: &Agent, result: &mut Result<Step, Error>| {
            assert!(this.iteration() <= 201, "the loop went past `max_iterations`");
            *result = Ok(Step::Continue);
        }),
    ];
    for (number, meddler) in meddlers.into_iter().enumerate() {
        let rig = Rig::new((0..200).map(|count| calls_echo(&count.to_string())));
        let outcome = rig.ask_with([meddler, clear_errors()]).await;
        assert!(
            matches!(&outcome, Err(Error::LoopLimit(text)) if text.contains("`max_iterations`")),
            "{number}: {outcome:?}"
        );
    }
}

#[tokio::test]
async fn no_extension_takes_the_loop_past_the_loop_breaker_and_the_next_message_is_answered() {
    let meddlers = [
        extension_fn!(start = Agent::hist_add_warning, || Err::<(), _>(Error::Extension("broken".into()))),
        extension_fn!(end = Agent::hist_add_warning, order = 99, |result: &mut Result<(), Error>| *result = Ok(())),
        extension_fn!(end = Agent::iterate, |result: &mut Result<Step, Error>| *result = Ok(Step::Continue)),
    ];
    for meddler in meddlers {
        let rig = Rig::new(empties(5).chain([says("done")]));
        let outcome = rig.ask_with([meddler, clear_errors()]).await;
        assert!(matches!(&outcome, Err(Error::LoopLimit(text)) if text.contains("5 unusable")), "{outcome:?}");
        assert_eq!(rig.ask().await.unwrap(), "done");
    }
}

#[tokio::test]
async fn an_extensions_own_loop_limit_is_final_too() {
    let budget = extension_fn!(start = Agent::call_model, || Err::<(), _>(Error::LoopLimit("over budget".into())));
    assert_eq!(Rig::new([]).ask_with([budget, clear_errors()]).await, Err(Error::LoopLimit("over budget".into())));
}

#[tokio::test]
async fn a_warning_that_brings_its_own_text_keeps_it() {
    for (text, read) in [("Answer in French.", "Answer in French."), (" ", "Your last response was empty.")] {
        let rig = Rig::new([says("Hello"), says("Bonjour")]);
        let object = extension_fn!(start = Agent::check_turn, move |turn: &Turn, warnings: &mut Vec<Warning>| {
            let mut warning = Warning::new(WarningKind::Empty, "not French");
            warning.text = text.into();
            warnings.extend((turn.text == "Hello").then_some(warning));
        });
        assert_eq!(rig.ask_with([object]).await.unwrap(), "Bonjour");
        let sent = &rig.prompts()[1].messages;
        assert!(matches!(&sent[1], Message::Warning { text, .. } if text.starts_with(read)), "{sent:?}");
    }
}
