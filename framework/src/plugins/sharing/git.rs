//! Reading a folder of a git repository, through the user's own `git`.
//!
//! Nothing is checked out. The files are read from a bare clone, so no hook, filter or submodule runs, and no line end
//! is converted.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use walkdir::WalkDir;

use crate::plugins::host::Host;
use crate::plugins::system;
use crate::plugins::trust::{MOST_BYTES, MOST_ENTRIES, NO_LINKS, TOO_LARGE, is_hashed};

const TIME_LIMIT: Duration = Duration::from_secs(10 * 60);
const LARGEST_CLONE: u64 = 2 << 30;
/// A small repository can hold a tree with billions of paths.
const LARGEST_LISTING: u64 = 32 << 20;
const CLONE: &str = "clone.git";
/// These are set when the host is run by one of git's hooks, and would lead git to that other repository.
const OF_ANOTHER_REPOSITORY: &str = "GIT_ALTERNATE_OBJECT_DIRECTORIES GIT_COMMON_DIR GIT_DIR GIT_GRAFT_FILE \
    GIT_INDEX_FILE GIT_NAMESPACE GIT_OBJECT_DIRECTORY GIT_PREFIX GIT_QUARANTINE_PATH GIT_SHALLOW_FILE GIT_WORK_TREE";

#[derive(Clone, Copy)]
pub(super) struct Wanted<'a> {
    pub source: &'a str,
    pub rev: Option<&'a str>,
    pub path: Option<&'a str>,
}

struct Blob {
    path: String,
    id: String,
    size: u64,
    is_executable: bool,
}

/// Writes the wanted files into `folder`, and returns their commit.
pub(super) fn copy(wanted: Wanted<'_>, folder: &Path, scratch: &Path, host: &Host) -> Result<String, String> {
    let git = Git { scratch, host, began: Instant::now() };
    // Only the whole history is sure to have a revision that is given as a commit.
    let depth = if wanted.rev.is_some() { "--no-single-branch" } else { "--depth=1" };
    let clone = ["clone", "--quiet", "--bare", "--no-local", "--template=", depth, "--", wanted.source, CLONE];
    git.run(&clone, b"", 0).map_err(|cause| format!("cannot clone it: {cause}"))?;

    let rev = wanted.rev.unwrap_or("HEAD");
    let commit = git.find(&format!("{rev}^{{commit}}"), "commit")?;
    let commit = commit.ok_or_else(|| format!("it has no revision `{rev}`"))?;
    let path = wanted.path.unwrap_or_default();
    let tree = git.find(&format!("{commit}:{path}"), "tree")?;
    let tree = tree.ok_or_else(|| format!("commit {commit} has no folder `{path}`"))?;

    let blobs = blobs_in(git.read(&["ls-tree", "-r", "-l", "-z", &tree], b"", LARGEST_LISTING)?)?;
    let ids = String::from_iter(blobs.iter().map(|blob| format!("{}\n", blob.id)));
    let mut contents = git.read(&["cat-file", "--batch"], ids.as_bytes(), 2 * MOST_BYTES)?;
    fs::create_dir(folder).map_err(|error| error.to_string())?;
    for blob in &blobs {
        write(blob, &mut contents, folder).map_err(|error| format!("{}: {error}", blob.path))?;
    }
    Ok(commit)
}

/// Reads the output of `ls-tree`, and refuses what a plugin cannot have before any file is written.
fn blobs_in(listing: impl BufRead) -> Result<Vec<Blob>, String> {
    let (mut blobs, mut folders, mut total) = (Vec::new(), BTreeSet::new(), 0_u64);
    for entry in listing.split(0) {
        let entry = entry.map_err(|error| error.to_string())?;
        let text = String::from_utf8_lossy(&entry);
        let (facts, path) = text.split_once('\t').unwrap_or_default();
        if !path.split('/').all(|part| !part.starts_with('.') && is_hashed(Path::new(part))) {
            continue;
        }
        // These would lead elsewhere on Windows.
        let is_portable = !path.contains(['\\', ':']) && !path.split('/').any(str::is_empty);
        let blob = match Vec::from_iter(facts.split_whitespace())[..] {
            _ if str::from_utf8(&entry).is_err() => Err("the name is not UTF-8"),
            _ if !is_portable => Err("a name cannot have `\\` or `:`"),
            ["120000", ..] => Err(NO_LINKS),
            ["160000", ..] => Err("it is a submodule, which is never fetched"),
            [mode, "blob", id, size] => match size.parse() {
                Ok(size) => {
                    Ok(Blob { path: path.to_owned(), id: id.to_owned(), size, is_executable: mode == "100755" })
                }
                Err(_) => Err("git cannot read it"),
            },
            _ => Err("git cannot read it"),
        };
        let blob = blob.map_err(|cause| format!("{path}: {cause}"))?;
        total = total.saturating_add(blob.size);
        folders.extend(path.rsplit_once('/').map(|(folder, _)| folder.to_owned()));
        blobs.push(blob);
        if blobs.len().max(folders.len()) > MOST_ENTRIES || total > MOST_BYTES {
            return Err(TOO_LARGE.to_owned());
        }
    }
    Ok(blobs)
}

/// Writes the next file in the output of `cat-file`: a line that describes it, its bytes, and a line end.
fn write(blob: &Blob, contents: &mut impl BufRead, folder: &Path) -> io::Result<()> {
    let mut header = String::new();
    contents.read_line(&mut header)?;
    let place = system::place_in(folder, &blob.path);
    fs::create_dir_all(place.parent().unwrap_or(folder))?;
    let size = io::copy(&mut contents.take(blob.size), &mut system::create_file(&place, blob.is_executable)?)?;
    if header.trim_end() != format!("{} blob {size}", blob.id) {
        return Err(io::Error::other("git cannot read it"));
    }
    contents.read_exact(&mut [0])
}

struct Git<'a> {
    scratch: &'a Path,
    host: &'a Host,
    began: Instant,
}

impl Git<'_> {
    /// The id of the object `name`, if there is one of this kind. The name goes through standard input, where it
    /// cannot be taken for an option.
    fn find(&self, name: &str, kind: &str) -> Result<Option<String>, String> {
        if name.contains(char::is_control) {
            return Ok(None);
        }
        let output = self.read(&["cat-file", "--batch-check"], format!("{name}\n").as_bytes(), LARGEST_LISTING)?;
        let output = io::read_to_string(output).map_err(|error| error.to_string())?;
        Ok(match Vec::from_iter(output.split_whitespace())[..] {
            [id, its_kind, size] if its_kind == kind && size.parse::<u64>().is_ok() => Some(id.to_owned()),
            _ => None,
        })
    }

    fn read(&self, arguments: &[&str], input: &[u8], most_output: u64) -> Result<BufReader<File>, String> {
        self.run(&[&["--git-dir", CLONE], arguments].concat(), input, most_output)
    }

    /// Runs git, and returns its output. Git stays in the host's process group, so that it can ask for a password.
    fn run(&self, arguments: &[&str], input: &[u8], most_output: u64) -> Result<BufReader<File>, String> {
        let holding = |bytes: &[u8]| {
            let mut file = tempfile::tempfile_in(self.scratch)?;
            file.write_all(bytes)?;
            file.rewind().map(|()| file)
        };
        let start = || {
            let (output, errors) = (holding(b"")?, holding(b"")?);
            let mut command = self.command(arguments);
            command.stdin(holding(input)?).stdout(output.try_clone()?).stderr(Stdio::from(errors.try_clone()?));
            io::Result::Ok((command.spawn()?, output, errors))
        };
        let (mut child, mut output, mut errors) = start().map_err(|error| format!("cannot run `git`: {error}"))?;

        let mut pause = Duration::from_millis(1);
        let status = loop {
            let status = child.try_wait().map_err(|error| error.to_string());
            match (status, self.reason_to_stop(&output, most_output)) {
                (Err(reason), _) | (_, Some(reason)) => {
                    let _ = child.kill().and_then(|()| child.wait());
                    return Err(reason);
                }
                (Ok(Some(status)), None) => break status,
                (Ok(None), None) => thread::sleep(pause),
            }
            pause = (pause * 2).min(Duration::from_millis(100));
        };
        if status.success() {
            return output.rewind().map(|()| BufReader::new(output)).map_err(|error| error.to_string());
        }
        let mut said = Vec::new();
        let _ = errors.rewind().and_then(|()| errors.take(64 << 10).read_to_end(&mut said));
        let said = Vec::from_iter(String::from_utf8_lossy(&said).split_whitespace()).join(" ");
        Err(if said.is_empty() { format!("git ended ({status})") } else { said })
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("git");
        // The user's own hooks could act on the clone, and the transport `ext` runs its URL as a command.
        command.args(["-c", "core.hooksPath=no-hooks", "-c", "protocol.ext.allow=never"]).args(arguments);
        for variable in OF_ANOTHER_REPOSITORY.split_whitespace() {
            command.env_remove(variable);
        }
        command.current_dir(self.scratch);
        command
    }

    fn reason_to_stop(&self, output: &File, most_output: u64) -> Option<String> {
        let reason = if self.host.is_interrupted() {
            "the host was interrupted"
        } else if self.began.elapsed() > TIME_LIMIT {
            "git took longer than 10 minutes"
        } else if most_output > 0 && output.metadata().is_ok_and(|metadata| metadata.len() > most_output) {
            TOO_LARGE
        } else if size_of(self.scratch.join(CLONE)) > LARGEST_CLONE {
            "the repository is larger than 2 GiB"
        } else {
            return None;
        };
        Some(reason.to_owned())
    }
}

fn size_of(folder: PathBuf) -> u64 {
    WalkDir::new(folder).into_iter().flatten().flat_map(|entry| entry.metadata()).map(|metadata| metadata.len()).sum()
}
