//! Leaves images out of the prompt for a model that has refused them. They stay in the history for other models.

use hookpoint_agent::{Agent, Error, Message, Prompt, ToolResult};

use crate::images::REFUSED_BY_KEY;

#[hookpoint::extension]
fn without_images(this: &Agent, result: &mut Result<Prompt, Error>) -> Result<(), Error> {
    let (Ok(prompt), Some(model)) = (result, this.session().state::<Option<String>>(REFUSED_BY_KEY)?) else {
        return Ok(());
    };
    for message in prompt.messages.iter_mut().filter(|_| model == this.model_name()) {
        if let Message::User { text, images, .. } | Message::Tool(ToolResult { text, images, .. }) = message
            && !std::mem::take(images).is_empty()
        {
            *text += "\n[The image is left out, because you cannot be shown images.]";
        }
    }
    Ok(())
}
