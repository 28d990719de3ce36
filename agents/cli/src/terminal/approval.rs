//! The question whether a call may run, and the answers that stand for a session.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use hookpoint_agent::{Access, ApprovalRequest, Error};

use super::line::{Break, Line, bold, dim, paragraphs, plain, wary};
use super::text::{masked, unambiguous};
use super::{diff, keyboard, screen};

/// A file in one of these can make a program run, or change what the agent is.
const GUARDED_FOLDERS: [&str; 2] = [".git", ".hookpoint"];

static MEMORY: Mutex<Memory> =
    Mutex::new(Memory { session_id: String::new(), standing: BTreeSet::new(), has_shown_preview: false });

struct Memory {
    session_id: String,
    /// By the name of the tool.
    standing: BTreeSet<(String, Reach)>,
    has_shown_preview: bool,
}

/// How far an "always" goes.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    ChangesInProject,
    Reading(PathBuf),
    Changing(PathBuf),
    /// The tool does not say which files it touches.
    AnyCall,
}

fn memory() -> MutexGuard<'static, Memory> {
    MEMORY.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Forgets the standing approvals of any other session.
pub fn enter_session(id: &str) {
    let mut memory = memory();
    if memory.session_id != id {
        memory.session_id = id.to_owned();
        memory.standing.clear();
    }
}

/// Whether a question has shown a preview since this was last called.
pub fn take_has_shown_preview() -> bool {
    std::mem::take(&mut memory().has_shown_preview)
}

pub async fn ask(request: &ApprovalRequest, project: &Path) -> Result<(), Error> {
    static ONE_AT_A_TIME: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());
    let _turn = ONE_AT_A_TIME.lock().await;

    let needed = request.accesses.iter().map(|access| (request.tool_name.clone(), Reach::of(access, project)));
    let needed = BTreeSet::from_iter(needed);
    if !needed.is_empty() && needed.is_subset(&memory().standing) {
        return Ok(());
    }

    let prompt = Line::new(wary().bold(), "  Allow? ").and(plain(), "[y]es, [N]o, [a]lways: ");
    let answer = keyboard::ask(question(request, project), &prompt).await;
    let answer = answer.map_err(|error| Error::Refused(format!("the user could not be asked: {error}")))?;
    memory().has_shown_preview = request.preview.is_some();
    match &*answer.to_lowercase() {
        "y" | "yes" => Ok(()),
        "a" | "always" => {
            for (tool, reach) in &needed {
                let note = format!("For this session, {tool} may {}.", reach.in_words());
                screen::print(paragraphs(&Line::spaces(2), dim(), &note, screen::width()));
            }
            memory().standing.extend(needed);
            Ok(())
        }
        "" | "n" | "no" => Err(Error::Refused("the user said no".to_owned())),
        _ => Err(Error::Refused(format!("the user said no: {answer}"))),
    }
}

impl Reach {
    fn of(access: &Access, project: &Path) -> Self {
        let is_guarded = |path: &Path| {
            path.iter().any(|part| GUARDED_FOLDERS.iter().any(|guarded| part.eq_ignore_ascii_case(guarded)))
        };
        match access {
            Access::Read(path) => Self::Reading(path.clone()),
            Access::Write(path) | Access::Delete(path) => match path.strip_prefix(project) {
                Ok(inside) if !is_guarded(inside) => Self::ChangesInProject,
                _ => Self::Changing(path.clone()),
            },
            _ => Self::AnyCall,
        }
    }

    fn in_words(&self) -> String {
        match self {
            Self::ChangesInProject => "change files in this project".to_owned(),
            Self::Reading(path) => format!("read {}", shown(path)),
            Self::Changing(path) => format!("change {}", shown(path)),
            Self::AnyCall => "run without asking".to_owned(),
        }
    }
}

fn question(request: &ApprovalRequest, project: &Path) -> Vec<Line> {
    let width = screen::width();
    let near = |path: &Path| match path.strip_prefix(project).map(shown) {
        // A name in the project must not pass for a home folder.
        Ok(inside) if inside.starts_with('~') => format!("./{inside}"),
        Ok(inside) if !inside.is_empty() => inside,
        _ => shown(path),
    };
    let mut rows = Vec::new();
    for access in &request.accesses {
        let (wish, detail) = match access {
            Access::Read(path) => (format!("read {}", near(path)), String::new()),
            Access::Write(path) => (format!("write {}", near(path)), String::new()),
            Access::Delete(path) => (format!("delete {}", near(path)), String::new()),
            Access::Shell { command, cwd } if cwd == project => ("run".to_owned(), command.clone()),
            Access::Shell { command, cwd } => (format!("run, in {}", near(cwd)), command.clone()),
            other => (String::new(), other.to_string()),
        };
        let heading = Line::new(bold(), &unambiguous(&request.tool_name)).and(plain(), " wants to ").and(bold(), &wish);
        rows.extend(heading.wrapped(&Line::spaces(2), &Line::new(dim(), "  ┆ "), width, Break::AtSpaces));
        rows.extend(diff::quoted(&detail, false, width));
    }
    if let Some(preview) = &request.preview {
        let body = diff::body(preview);
        // The heading names the file, unless there are several.
        let text = body.filter(|_| request.accesses.len() == 1).unwrap_or(preview);
        rows.extend(diff::quoted(text, body.is_some(), width));
    }
    rows
}

fn shown(path: &Path) -> String {
    unambiguous(&masked(path.display().to_string()))
}
