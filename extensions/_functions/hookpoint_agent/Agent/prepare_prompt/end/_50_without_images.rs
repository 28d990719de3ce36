//! Leaves out of the prompt the images that the model's server has refused, and the oldest if there are too many.

use hookpoint_agent::{Agent, Error, Message, Prompt, ToolResult};

use crate::images::LeftOut;

#[hookpoint::extension]
fn without_images(this: &Agent, result: &mut Result<Prompt, Error>) -> Result<(), Error> {
    let Ok(prompt) = result else { return Ok(()) };
    let left_out = LeftOut::load(this)?;
    if left_out.is_empty() {
        return Ok(());
    }
    let mut room = left_out.most.unwrap_or(usize::MAX);
    for message in prompt.messages.iter_mut().rev() {
        let (Message::User { text, images, .. } | Message::Tool(ToolResult { text, images, .. })) = message else {
            continue;
        };
        for index in (0..images.len()).rev() {
            let cause = if left_out.is_refused(&images[index]) {
                "your server refused it"
            } else if room == 0 {
                "only the latest images fit in a request"
            } else {
                room -= 1;
                continue;
            };
            images.remove(index);
            *text += &format!("\n[The image is left out (number {} here), because {cause}.]", index + 1);
        }
    }
    Ok(())
}
