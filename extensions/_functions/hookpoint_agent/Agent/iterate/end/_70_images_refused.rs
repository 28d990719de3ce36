//! Goes on without the image that the model's server has refused, or without the oldest if there are too many.

use std::collections::BTreeSet;

use hookpoint_agent::{Agent, Error, Image, ItemKind, Message, Prompt, Step};

use crate::compaction::too_long;
use crate::images::{self, LeftOut};
use crate::items::call_silently;

/// Above this many images Anthropic refuses large ones, and other servers' limits are mostly lower.
const USUAL_LIMIT: usize = 20;

/// What the current search for the cause of a refusal has learnt.
#[derive(Default)]
struct Search {
    /// What was left out before the search began.
    before: Option<LeftOut>,
    /// The hashes of the images that the server has taken on their own.
    taken: BTreeSet<String>,
}

#[hookpoint::extension]
async fn images_refused(this: &mut Agent, result: &mut Result<Step, Error>) -> Result<(), Error> {
    let Err(error) = result else {
        this.monologue_state_mut::<Search>().before = None;
        return Ok(());
    };
    if !matches!(error, Error::Model(_)) {
        return Ok(());
    }
    let are_too_many = images::are_too_many(this, error)?;
    if !are_too_many && (!images::are_blamed_by(error) || too_long::is_reported_by(error)) {
        return Ok(());
    }
    let mut left_out = LeftOut::load(this)?;
    let sent = Vec::from_iter(left_out.sent(this.session().history()).into_iter().cloned());
    if sent.is_empty() {
        // The error has outlasted all the images, so they were not its cause.
        let before = this.monologue_state_mut::<Search>().before.take();
        return before.map_or(Ok(()), |before| before.save(this));
    }
    this.monologue_state_mut::<Search>().before.get_or_insert_with(|| left_out.clone());

    let refused = match &sent[..] {
        [only] => vec![only],
        _ if are_too_many => Vec::new(),
        _ => find_refused(this, &sent).await?,
    };
    let outcome = if refused.is_empty() {
        let most = (sent.len() - 1).min(USUAL_LIMIT);
        left_out.most = Some(most);
        format!("all {} images at once, so it gets the latest {most}", sent.len())
    } else {
        for image in &refused {
            left_out.refuse(image);
        }
        format!(
            "{} of this session's images, so it goes on with the other {}",
            refused.len(),
            sent.len() - refused.len()
        )
    };
    left_out.save(this)?;
    let model = this.model_name().unwrap_or_default();
    this.log_item(ItemKind::Fault, format!("{model} does not take {outcome} ({error})"));
    *result = Ok(Step::Continue);
    Ok(())
}

/// Sends images one by one, since servers seldom say which one they refuse.
/// Those that came before the model's last turn are tried only if no later one is at fault.
async fn find_refused<'a>(agent: &mut Agent, sent: &'a [Image]) -> Result<Vec<&'a Image>, Error> {
    let since_turn = agent.session().history().iter().rev().take_while(|it| !matches!(it, Message::Assistant(_)));
    let new: usize = since_turn.map(|message| message.images().len()).sum();
    let (older, newer) = sent.split_at(sent.len().saturating_sub(new));
    let mut refused = Vec::new();
    for group in [newer, older] {
        for image in group {
            if !is_taken(agent, image).await? {
                refused.push(image);
            }
        }
        if !refused.is_empty() {
            break;
        }
    }
    Ok(refused)
}

async fn is_taken(agent: &mut Agent, image: &Image) -> Result<bool, Error> {
    let hash = images::hash(image);
    if agent.monologue_state_mut::<Search>().taken.contains(&hash) {
        return Ok(true);
    }
    let mut message = Message::user("Answer with the one word OK.");
    if let Message::User { images, .. } = &mut message {
        images.push(image.clone());
    }
    let mut prompt = Prompt::default();
    prompt.messages.push(message);
    match call_silently(agent, &prompt).await {
        Err(error) if images::are_blamed_by(&error) => Ok(false),
        Err(error) => Err(error),
        Ok(_) => {
            agent.monologue_state_mut::<Search>().taken.insert(hash);
            Ok(true)
        }
    }
}
