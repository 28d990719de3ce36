//! Which of a session's images a model's server refuses, and how to tell that from its errors.

use hookpoint_agent::estimate;
use hookpoint_agent::{Agent, Error, Image, Message, ModelError};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::compaction::too_long;

const STATE_KEY: &str = "hookpoint_extensions.images_left_out";
/// Phrases of errors about images. As in `too_long`, the error is in lower case, with spaces for underscores.
const ABOUT_IMAGES: &[&str] =
    &["image", "multimodal", "multi-modal", " vision", "content must be a string", "inline data", "too much media"];
/// Phrases by which an error about images blames their number.
const ABOUT_NUMBER: &[&str] = &["too many", "too much", "many-image", "number of images", "image(s)"];
/// Phrases of errors about a request's size in bytes, as opposed to tokens.
const ABOUT_BYTES: &[&str] = &["http 413", "payload size", "request too large"];

/// What one model's server has refused in this session. The images stay in the history, for other models.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct LeftOut {
    model: Option<String>,
    /// The most images that one request may have.
    pub most: Option<usize>,
    /// The length and the hash of each refused image. The length spares hashing the other images for each request.
    refused: Vec<(usize, String)>,
}

impl LeftOut {
    pub fn load(agent: &Agent) -> Result<Self, Error> {
        let model = agent.model_name();
        let saved = agent.session().state::<Self>(STATE_KEY)?.filter(|saved| saved.model == model);
        Ok(saved.unwrap_or(Self { model, ..Self::default() }))
    }

    pub fn save(&self, agent: &mut Agent) -> Result<(), Error> {
        agent.session_mut().set_state(STATE_KEY, self)
    }

    pub fn is_empty(&self) -> bool {
        self.most.is_none() && self.refused.is_empty()
    }

    pub fn refuse(&mut self, image: &Image) {
        self.refused.push((image.data.len(), hash(image)));
    }

    pub fn is_refused(&self, image: &Image) -> bool {
        self.refused.iter().any(|(length, refused)| *length == image.data.len() && *refused == hash(image))
    }

    /// The images of `messages` that are sent, oldest first.
    pub fn sent<'a>(&self, messages: &'a [Message]) -> Vec<&'a Image> {
        let mut images = Vec::from_iter(messages.iter().flat_map(Message::images).filter(|it| !self.is_refused(it)));
        images.split_off(images.len().saturating_sub(self.most.unwrap_or(usize::MAX)))
    }
}

pub fn hash(image: &Image) -> String {
    Uuid::new_v5(&Uuid::NAMESPACE_OID, image.data.as_bytes()).to_string()
}

/// Whether `error` says that something is wrong with the request's images.
pub fn are_blamed_by(error: &Error) -> bool {
    // Some servers answer 404 or 500 for a model that cannot see.
    let is_refusal = matches!(
        error,
        Error::Model(ModelError::Status { status: 400 | 404 | 413 | 415 | 422 | 500, .. } | ModelError::Failed { .. })
    );
    is_refusal && says(error, ABOUT_IMAGES)
}

/// Whether `error` would go away if the request had fewer images.
pub fn are_too_many(agent: &Agent, error: &Error) -> Result<bool, Error> {
    let history = agent.session().history();
    let bytes: usize = LeftOut::load(agent)?.sent(history).iter().map(|image| image.data.len()).sum();
    let is_too_large = too_long::is_reported_by(error) && says(error, ABOUT_BYTES);
    let are_most_of_it = bytes > history.iter().map(estimate::of_text).sum();
    Ok((bytes > 0 && are_blamed_by(error) && says(error, ABOUT_NUMBER)) || (is_too_large && are_most_of_it))
}

fn says(error: &Error, phrases: &[&str]) -> bool {
    let text = error.to_string().to_lowercase().replace('_', " ");
    phrases.iter().any(|phrase| text.contains(phrase))
}
