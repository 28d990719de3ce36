use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Mutex;

use docsite::{Error, Page};
use hookpoint::{AsyncNext, Call, extension};

use crate::Rendering;

/// Remembers each page until something is published.
#[derive(Default)]
pub struct Cache(Mutex<HashMap<PathBuf, Page>>);

#[extension]
impl Cache {
    /// A wrapper runs after the guards, and sees only the body's own result, so only that is cached.
    #[extension(around = docsite::Service::render, before = "deadline")]
    async fn cache(&self, next: AsyncNext<'_, Result<Page, Error>>, call: &Call) -> Result<Page, Error> {
        let Some(Rendering(path)) = call.get() else { return next.await };
        if let Some(page) = self.0.lock().unwrap().get(path) {
            return Ok(page.clone());
        }
        let page = next.await?;
        self.0.lock().unwrap().insert(path.clone(), page.clone());
        Ok(page)
    }

    #[extension(end = docsite::Service::publish)]
    fn forget(&self) {
        self.0.lock().unwrap().clear();
    }
}
