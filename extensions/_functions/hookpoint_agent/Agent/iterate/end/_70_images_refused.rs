//! Goes on without images once the model's server has refused them, and tells the user.

use hookpoint_agent::{Agent, Error, ModelError, Step};

use crate::images::REFUSED_BY_KEY;

const WORDS: [&str; 6] = ["image", "multimodal", "multi-modal", "vision", "content must be a string", "inline_data"];

#[hookpoint::extension]
fn images_refused(this: &mut Agent, result: &mut Result<Step, Error>) -> Result<(), Error> {
    let Err(Error::Model(error @ (ModelError::Status { .. } | ModelError::Failed { .. }))) = result else {
        return Ok(());
    };
    let (said, model) = (error.to_string(), this.model_name());
    let has_images = this.session().history().iter().any(|message| !message.images().is_empty());
    if has_images
        && WORDS.iter().any(|word| said.to_lowercase().contains(word))
        && this.session().state(REFUSED_BY_KEY)? != Some(model.clone())
    {
        this.session_mut().set_state(REFUSED_BY_KEY, &model)?;
        let model = model.unwrap_or_default();
        this.log_fault(format!(
            "{model} does not take this session's images, so it goes on without them; /model chooses another ({said})"
        ));
        *result = Ok(Step::Continue);
    }
    Ok(())
}
