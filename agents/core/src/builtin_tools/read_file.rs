use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::num::NonZeroUsize;
use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{FileUse, FileVersion, unblock};
use crate::config::Secrets;
use crate::tool::{Access, Tool, ToolContext, cut};
use crate::types::{Error, Image};

const MAX_BYTES: usize = 64 * 1024;
const BOM: &[u8] = "\u{feff}".as_bytes();

/// Reads a text file, or some of its lines. A PNG, JPEG, GIF or WebP file is shown to you as an image.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ReadFile {
    /// The file's path.
    file_path: String,
    /// The first line to read, counting from 1.
    start_line: Option<NonZeroUsize>,
    /// How many lines to read.
    num_lines: Option<NonZeroUsize>,
}

impl Tool for ReadFile {
    const NAME: &str = "read_file";

    fn accesses(&self, context: &ToolContext) -> Vec<Access> {
        vec![Access::Read(context.resolve(&self.file_path))]
    }

    async fn run(self, context: &ToolContext) -> Result<String, Error> {
        let path = context.resolve(&self.file_path);
        if context.is_store(&path) {
            return Err(Error::Tool(format!("cannot read `{}`: it is the agent's own store", self.file_path)));
        }
        let first = self.start_line.map_or(1, NonZeroUsize::get);
        let count = self.num_lines.map_or(usize::MAX, NonZeroUsize::get);
        let secrets = context.secrets().clone();
        let read = unblock(move || {
            let mut file = open(&path)?;
            if Image::media_type_of(file.fill_buf()?).is_none() {
                // The version comes first. If the file changes during the read, it then counts as changed since.
                let version = FileVersion::of_file(&path)?;
                let Excerpt { text, whole_lines, reaches_end } = read_lines(open(&path)?, first, count, &secrets)?;
                let lines = first - 1..first - 1 + whole_lines;
                return Ok((text, None, Some(FileUse::Read { path, version, lines, reaches_end })));
            }
            let mut bytes = Vec::new();
            file.take(Image::LARGEST as u64 + 1).read_to_end(&mut bytes)?;
            let image = Image::new(&bytes).map_err(io::Error::other)?;
            io::Result::Ok((format!("[An image ({}).]", image.media_type), Some(image), None))
        });
        let (text, image, file_use) =
            read.await?.map_err(|error| Error::Tool(format!("cannot read `{}`: {error}", self.file_path)))?;
        if let Some(image) = image {
            context.attach_image(image);
        }
        FileUse::record(context, file_use);
        Ok(text)
    }
}

struct Excerpt {
    text: String,
    /// How many lines `text` has uncut.
    whole_lines: usize,
    reaches_end: bool,
}

fn open(path: &Path) -> io::Result<BufReader<File>> {
    // Checked first, because merely opening a named pipe can block for ever.
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    File::open(path).map(BufReader::new)
}

fn read_lines(mut file: impl BufRead, first: usize, count: usize, secrets: &Secrets) -> io::Result<Excerpt> {
    if file.fill_buf()?.starts_with(BOM) {
        file.consume(BOM.len());
    }
    for line in 1..first {
        if file.skip_until(b'\n')? == 0 || file.fill_buf()?.is_empty() {
            return Err(io::Error::other(format!("it has no line after line {line}")));
        }
    }
    let mut bytes = Vec::new();
    let mut file = file.take((MAX_BYTES + cut::MARGIN) as u64);
    for _ in 0..count {
        if file.read_until(b'\n', &mut bytes)? == 0 {
            break;
        }
    }
    if bytes.contains(&0) {
        return Err(io::Error::other("it is binary or UTF-16, not UTF-8 text"));
    }
    if bytes.len() <= MAX_BYTES {
        let text = String::from_utf8_lossy(&bytes).into_owned();
        let reaches_end = file.get_mut().fill_buf()?.is_empty();
        return Ok(Excerpt { whole_lines: text.lines().count(), text, reaches_end });
    }
    let whole_lines = memchr::memchr_iter(b'\n', &bytes[..MAX_BYTES]).count();
    let kept = match memchr::memrchr(b'\n', &bytes[..MAX_BYTES]) {
        Some(end) => String::from_utf8_lossy(&bytes[..end]).into_owned(),
        None => {
            // Pad the line with spaces, so that removing the margin cuts no extra text from a line that ends inside it.
            bytes.truncate(memchr::memchr(b'\n', &bytes).unwrap_or(bytes.len()));
            bytes.resize(MAX_BYTES + cut::MARGIN, b' ');
            cut::without_end_margin(&bytes, secrets)
        }
    };
    let next = first + kept.split('\n').count();
    let text = format!("{kept}\n[Cut at {MAX_BYTES} bytes. Go on with start_line {next}.]");
    Ok(Excerpt { text, whole_lines, reaches_end: false })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str, first: usize, count: usize) -> Result<String, String> {
        read_lines(text.as_bytes(), first, count, &Secrets::default())
            .map(|it| it.text)
            .map_err(|error| error.to_string())
    }

    #[test]
    fn a_range_keeps_its_line_ends() {
        assert_eq!(read("a\r\nb\r\nc\r\nd", 2, 2).unwrap(), "b\r\nc\r\n");
        assert_eq!(read("\u{feff}a\nb", 1, 1).unwrap(), "a\n");
        assert_eq!(read("a\nb", 2, 9).unwrap(), "b");
    }

    #[test]
    fn a_start_past_the_end_and_binary_content_are_errors() {
        assert_eq!(read("a\nb\n", 3, 1).unwrap_err(), "it has no line after line 2");
        assert_eq!(read("a\0b", 1, 1).unwrap_err(), "it is binary or UTF-16, not UTF-8 text");
    }

    #[test]
    fn long_output_is_cut_between_lines_and_says_where_to_go_on() {
        let text = format!("{}\n", "x".repeat(999)).repeat(100);
        let output = read(&text, 11, usize::MAX).unwrap();
        let note = "[Cut at 65536 bytes. Go on with start_line 76.]";
        assert_eq!(output, format!("{}{note}", &text[..65_000]));
    }

    #[test]
    fn one_endless_line_is_cut_too() {
        let output = read_lines(BufReader::new(io::repeat(b'x')), 1, 1, &Secrets::default()).unwrap().text;
        assert!(output.ends_with("x\n[Cut at 65536 bytes. Go on with start_line 2.]"));
    }
}
