//! The built-in server `playwright`, which drives the system's Chromium.

use std::os::unix::fs::PermissionsExt;
use std::path::{self, PathBuf};
use std::time::Duration;
use std::{env, fs, io};

use serde_json::json;
use tempfile::TempDir;

use super::entry::{Entry, Launch, Program, Transport};
use crate::config::{expand_home, settings};

const PACKAGE: &str = "@playwright/mcp@0.0.86";
/// Generous, because the first start downloads the package.
const START_TIMEOUT: Duration = Duration::from_secs(180);
const BROWSERS: &[&str] = &[
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
];

pub(super) fn entry() -> Entry {
    let mut launch = Launch::new(Transport::Browser);
    launch.start_timeout = Some(START_TIMEOUT);
    Entry { name: "playwright".to_owned(), is_enabled: true, launch: Ok(launch) }
}

/// Returns the server's program, and the temporary folder that it runs in. That way it leaves nothing in the project,
/// and the project's `.npmrc` and `node_modules` cannot affect what runs.
pub(super) fn program() -> Result<(Program, TempDir), String> {
    let npx = find("npx").ok_or_else(|| "install Node.js 20 or later with npm, so that `npx` is on PATH".to_owned());
    let chromium = match &settings().chromium_path {
        Some(given) => find(given).ok_or_else(|| format!("the setting chromium_path, `{given}`, is not a program")),
        None => BROWSERS.iter().find_map(|name| find(name)).ok_or_else(|| {
            "install Chromium (the package is usually `chromium`), or name it in the setting chromium_path".to_owned()
        }),
    };
    let (npx, chromium) = match (npx, chromium) {
        (Err(first), Err(second)) => return Err(format!("{first}; and {second}")),
        (npx, chromium) => (npx?, chromium?),
    };

    let folder = prepare_folder().map_err(|error| format!("cannot make a temporary folder: {error}"))?;
    // Chromium does not start as root with its sandbox, and Playwright leaves it off unless told.
    let sandbox = if rustix::process::geteuid().is_root() { "--no-sandbox" } else { "--sandbox" };
    let chromium = format!("--executable-path={}", chromium.display());
    let args = ["--yes", "--prefer-offline", PACKAGE, "--config=browser.json", "--headless", "--isolated"];
    let args = args.into_iter().chain(["--image-responses=omit", sandbox, &chromium]).map(str::to_owned).collect();
    let cwd = Some(folder.path().display().to_string());
    Ok((Program { command: npx.display().to_string(), args, env: Vec::new(), cwd }, folder))
}

fn prepare_folder() -> io::Result<TempDir> {
    let private = fs::Permissions::from_mode(0o700);
    let folder = tempfile::Builder::new().prefix("hookpoint-browser-").permissions(private).tempdir()?;
    // Without a `package.json` here, npm would look for a project in the folders above.
    fs::write(folder.path().join("package.json"), "{}")?;
    // Playwright itself turns off background networking, component updates and sync.
    let options = json!({ "args": ["--disable-gpu", "--disable-quic"] });
    let config = json!({ "browser": { "browserName": "chromium", "launchOptions": options } });
    fs::write(folder.path().join("browser.json"), config.to_string())?;
    Ok(folder)
}

fn find(program: &str) -> Option<PathBuf> {
    let is_program =
        |path: &PathBuf| path.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0);
    if program.contains('/') {
        return path::absolute(expand_home(program)).ok().filter(is_program);
    }
    let folders = env::var_os("PATH")?;
    env::split_paths(&folders).filter(|folder| folder.is_absolute()).map(|folder| folder.join(program)).find(is_program)
}
