//! What a tool leaves besides its text: images, and the output of a command that is running or was stopped.

use std::mem;
use std::sync::Arc;

use super::ToolContext;
use crate::types::Image;

/// Returns the output of a command so far.
pub(crate) type Progress = Arc<dyn Fn() -> String + Send + Sync>;

#[derive(Default)]
struct ByProducts {
    images: Vec<Image>,
    progress: Option<Progress>,
}

impl ToolContext {
    /// Sends `image` to the model with the result of the call that is running. It is dropped if that call fails.
    pub fn attach_image(&self, image: Image) {
        self.with_state(|left: &mut ByProducts| left.images.push(image));
    }

    pub(crate) fn take_images(&self) -> Vec<Image> {
        self.with_state(|left: &mut ByProducts| mem::take(&mut left.images))
    }

    /// What the command that is running has printed so far, with keys masked.
    pub(crate) fn output_so_far(&self) -> Option<String> {
        let mut text = self.with_state(|left: &mut ByProducts| left.progress.clone())?();
        self.secrets().mask(&mut text);
        Some(text)
    }

    /// Sets or clears the source of `output_so_far`. A cancelled command never clears it, so its output can still be
    /// read.
    pub(crate) fn set_progress(&self, progress: Option<Progress>) {
        self.with_state(|left: &mut ByProducts| left.progress = progress);
    }
}
