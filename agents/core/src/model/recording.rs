//! Saving a model's turns, and playing them back.
//!
//! A recording is JSON Lines: a [`Header`], then one [`Turn`] a line.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Model, Prompt, StreamEvent, StreamSink};
use crate::config::Secrets;
use crate::types::{Error, ModelError, Turn};

const FORMAT: &str = "hookpoint recording";
const FORMAT_VERSION: u64 = 1;
const LARGEST_FILE: u64 = 64 << 20;

#[derive(Serialize, Deserialize)]
struct Header {
    format: String,
    version: u64,
    /// Saved so that a replay summarises its history at the same point as the original run.
    context_length: Option<u64>,
}

/// Wraps `model` so that each turn is also saved in `path`, which `replay/FILE` plays back.
///
/// Prompts and opaque fields are not saved, and `secrets` are masked. An earlier recording in
/// `path` is replaced once the first turn arrives; any other file there is refused.
pub fn record(model: Arc<dyn Model>, path: &Path, secrets: Secrets) -> Result<Arc<dyn Model>, Error> {
    let fault = |cause: &dyn Display| Error::Config(format!("cannot record to {}: {cause}", path.display()));
    if path.exists() {
        let text = read(path).map_err(|error| fault(&error))?;
        if numbered_lines(&text).next().is_some_and(|(_, line)| header(line).is_none()) {
            return Err(fault(&"it exists, and is not a recording"));
        }
    }
    let file = File::options().create(true).append(true).open(path).map_err(|error| fault(&error))?;
    let header =
        Header { format: FORMAT.to_owned(), version: FORMAT_VERSION, context_length: Some(model.context_length()) };
    Ok(Arc::new(Recorder { model, path: path.to_owned(), secrets, file, unwritten_header: Mutex::new(Some(header)) }))
}

struct Recorder {
    model: Arc<dyn Model>,
    path: PathBuf,
    secrets: Secrets,
    file: File,
    /// The header, until it has been written. Its lock also keeps concurrent writes from interleaving.
    unwritten_header: Mutex<Option<Header>>,
}

impl Recorder {
    fn save(&self, turn: &Turn) -> io::Result<()> {
        let mut line = json!(Turn { opaque: Vec::new(), ..turn.clone() });
        self.secrets.mask_json(&mut line);
        let mut header = self.unwritten_header.lock().unwrap_or_else(PoisonError::into_inner);
        let mut text = format!("{line}\n");
        if let Some(header) = &*header {
            self.file.set_len(0)?;
            text.insert_str(0, &format!("{}\n", json!(header)));
        }
        (&self.file).write_all(text.as_bytes())?;
        *header = None;
        Ok(())
    }
}

#[async_trait]
impl Model for Recorder {
    async fn respond(&self, prompt: &Prompt, sink: &mut dyn StreamSink) -> Result<Turn, ModelError> {
        let turn = self.model.respond(prompt, sink).await?;
        self.save(&turn).map_err(|error| ModelError::Recording {
            reason: format!("cannot record to {}: {error}", self.path.display()),
        })?;
        Ok(turn)
    }

    fn context_length(&self) -> u64 {
        self.model.context_length()
    }
}

/// A model that returns a recording's turns in order, whatever the prompt is.
pub(super) struct Replay {
    path: PathBuf,
    context_length: u64,
    turns: Vec<Turn>,
    played: AtomicUsize,
}

impl Replay {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let fault = |cause: &dyn Display| Error::Config(format!("cannot replay {}: {cause}", path.display()));
        let text = read(path).map_err(|error| fault(&error))?;
        let mut lines = numbered_lines(&text);
        let header = lines.next().and_then(|(_, line)| header(line)).ok_or_else(|| fault(&"it is not a recording"))?;
        if header.version != FORMAT_VERSION {
            let version = header.version;
            return Err(fault(&format!("it has version {version}, and this release reads only {FORMAT_VERSION}")));
        }
        let turn = |(number, line)| {
            serde_json::from_str(line).map_err(|error| {
                let cause = error.to_string().replace(" at line 1 column", " at column");
                fault(&format!("line {number}: {cause}"))
            })
        };
        Ok(Self {
            path: path.to_owned(),
            context_length: header.context_length.unwrap_or(super::context_lengths::DEFAULT),
            turns: lines.map(turn).collect::<Result<_, _>>()?,
            played: AtomicUsize::new(0),
        })
    }
}

#[async_trait]
impl Model for Replay {
    async fn respond(&self, _: &Prompt, sink: &mut dyn StreamSink) -> Result<Turn, ModelError> {
        let played = self.played.fetch_add(1, Ordering::Relaxed);
        let turn = self.turns.get(played).ok_or_else(|| ModelError::Recording {
            reason: format!("the recording {} has no turn {}", self.path.display(), played + 1),
        })?;
        for word in turn.reasoning.split_inclusive(' ') {
            sink.send(StreamEvent::Reasoning(word.to_owned())).await;
        }
        for word in turn.text.split_inclusive(' ') {
            sink.send(StreamEvent::Text(word.to_owned())).await;
        }
        Ok(turn.clone())
    }

    fn context_length(&self) -> u64 {
        self.context_length
    }
}

/// Reads a recording. [`read_text`](crate::read_text) is not used, since a long run's recording exceeds its size limit.
fn read(path: &Path) -> io::Result<String> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.len() > LARGEST_FILE {
        return Err(io::Error::other("it is larger than 64 MiB"));
    }
    match encoding_rs::UTF_8.decode(&fs::read(path)?) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(io::Error::other("it is not UTF-8 text")),
    }
}

fn numbered_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty())
}

fn header(line: &str) -> Option<Header> {
    serde_json::from_str(line).ok().filter(|header: &Header| header.format == FORMAT)
}
