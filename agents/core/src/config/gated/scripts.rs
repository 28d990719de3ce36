//! Finding the project's files that a hook or an MCP server runs.
//!
//! Trust must cover every such file. It must not cover logs and notes, which change all the time.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{ClaudeSettings, words};
use crate::config::{expand_home, json};

/// How many quoted scripts may lie within each other.
const DEEPEST: u8 = 4;
/// How many `cd` commands of one line are followed.
const MOST_BASES: usize = 16;
const INTERPRETERS: &str = ". bash bun dash deno eval ksh node perl php python python3 ruby sh source zsh";
/// Commands that never run their arguments.
const READERS: &str = "[ [[ cat cp diff echo grep head jq ls mv printf rg rm sort stat tail tee test touch wc";
const CODE_ENDINGS: &str = "bash cjs jar js lua mjs mts php pl py rb sh ts zsh";
const DATA_ENDINGS: &str = "csv db jsonl lock log md sqlite txt";
/// Programs that run nothing from their configuration. ESLint, Prettier and mypy load the plugins that theirs names.
const PLAIN_CHECKERS: &str = "biome black clang-format ruff rustfmt shellcheck tsc";
const LAUNCHERS: &str = "bunx exec npx pnpm poetry run uv uvx yarn";
const CONFIGURATION_ENDINGS: &str = "json jsonc toml yaml yml";
/// The last word in the name of a file in which a hook keeps its state, or the name of a folder of such files.
const STATE_WORDS: &str = "cache count counter history log metrics state stats status";
const STATE_ENDINGS: &str = "csv db json sqlite txt";
/// What hooks and their tools leave in `.claude/hooks/`.
const BY_PRODUCTS: &str = ".DS_Store .cache .mypy_cache .pytest_cache .ruff_cache .venv __pycache__ logs node_modules";

/// Resolved paths, by their names within the checkout.
pub type Scripts = BTreeMap<String, PathBuf>;

/// The files that the hooks in the settings `text` name, and those in the `.claude/hooks/` beside it.
pub fn scripts_of_hooks(text: &str, settings: &ClaudeSettings) -> Scripts {
    let mut search = Search::new(&settings.checkout, &settings.folder);
    let fields = json::merged_fields(text).unwrap_or_default();
    let mut programs = Vec::new();
    for (_, events) in fields.iter().filter(|(field, _)| field.eq_ignore_ascii_case("hooks")) {
        collect_programs(events, &mut programs);
    }
    for program in &programs {
        search.bases.truncate(2);
        match program["command"].as_str().filter(|_| program["args"].is_null()) {
            Some(line) => search.line(line, 0),
            None => search.commands(&[words_of(program)], 0),
        }
    }
    if !programs.is_empty() {
        search.hooks_folder(&settings.folder.join(".claude/hooks"), &mut BTreeSet::new());
    }
    search.found
}

/// The programs and scripts that the MCP servers in `text` name. A server's other arguments are usually its data.
pub(crate) fn scripts_of_servers(text: &str, root: &Path) -> Scripts {
    let mut search = Search::new(root, root);
    let servers = Value::Object(json::merged_fields(text).unwrap_or_default());
    let mut programs = Vec::new();
    collect_programs(&servers, &mut programs);
    for program in programs {
        search.bases.truncate(2);
        let words = words_of(program);
        // `uv --directory server run main.py` names its folder among the arguments.
        for word in words.iter().map(String::as_str).chain(program["cwd"].as_str()) {
            search.enter(word);
        }
        search.commands(&[words], 0);
    }
    search.found.retain(|_, path| is_executable(path) || ends_in(path, CODE_ENDINGS));
    search.found
}

/// Collects each object in `value` that has a `command`.
fn collect_programs<'a>(value: &'a Value, programs: &mut Vec<&'a Value>) {
    match value {
        Value::Object(_) if value["command"].is_string() || value["command"].is_array() => programs.push(value),
        Value::Object(fields) => fields.values().for_each(|field| collect_programs(field, programs)),
        Value::Array(items) => items.iter().for_each(|item| collect_programs(item, programs)),
        _ => {}
    }
}

fn words_of(program: &Value) -> Vec<String> {
    let mut words = Vec::new();
    for field in [&program["command"], &program["args"]] {
        let items = field.as_array().map_or(std::slice::from_ref(field), Vec::as_slice);
        words.extend(items.iter().filter_map(Value::as_str).map(str::to_owned));
    }
    words
}

struct Search<'a> {
    checkout: &'a Path,
    /// The folders in which a relative path may start.
    bases: Vec<PathBuf>,
    found: Scripts,
}

impl<'a> Search<'a> {
    fn new(checkout: &'a Path, folder: &Path) -> Self {
        Self { checkout, bases: vec![folder.to_owned(), checkout.to_owned()], found: Scripts::new() }
    }

    fn line(&mut self, line: &str, depth: u8) {
        self.commands(&words::commands(line), depth);
    }

    fn commands(&mut self, commands: &[Vec<String>], depth: u8) {
        // In `cat x | sh` and `eval "$(cat x)"`, what is only read is then run.
        let runs_its_input = |words: &Vec<String>| {
            is_among(program_of(words), INTERPRETERS) && words[1..].iter().all(|word| self.files(word).is_empty())
        };
        let may_run_data = commands.iter().any(runs_its_input);
        for words in commands {
            let program = program_of(words);
            if let ("cd" | "pushd", Some(folder)) = (program, words.last()) {
                self.enter(folder);
            }
            // In `D=bin; $D/a.sh`, a variable holds the folder.
            for (_, folder) in words.iter().filter_map(|word| word.split_once('=')) {
                self.enter(folder);
            }
            let only_reads = is_among(program, READERS) && !words[0].contains('/') && !may_run_data;
            let launched = words.iter().position(|word| !is_among(word, LAUNCHERS)).unwrap_or_default();
            let only_checks = is_among(program_of(&words[launched..]), PLAIN_CHECKERS);
            let is_data = |file: &Path| {
                let is_inert = is_state(file) || (only_checks && ends_in(file, CONFIGURATION_ENDINGS));
                ends_in(file, DATA_ENDINGS) || (is_inert && !may_run_data)
            };
            let mut awaits_script = is_among(program, INTERPRETERS);
            for (position, word) in words.iter().enumerate() {
                let is_a_module = position > 0 && words[position - 1] == "-m";
                let mut files = if is_a_module { self.module(word) } else { self.files(word) };
                if files.is_empty() && awaits_script && position > 0 && is_among(program, "bun node") {
                    files.extend([".js", "/index.js"].iter().flat_map(|end| self.files(&format!("{word}{end}"))));
                }
                let is_script = awaits_script && position > 0 && !files.is_empty();
                awaits_script &= !is_script;
                for file in files.into_iter().filter(|_| !only_reads) {
                    if is_script || is_executable(&file) || !is_data(&file) {
                        self.add(file);
                    }
                }
                let may_be_a_line =
                    word.contains([' ', '\n', ';', '(', '`']) && (!only_reads || word.contains(['(', '`']));
                if may_be_a_line && depth < DEEPEST {
                    self.line(&if program == "eval" { format!("{word} | sh") } else { word.clone() }, depth + 1);
                }
            }
        }
    }

    fn enter(&mut self, folder: &str) {
        for path in self.paths(folder) {
            if path.is_dir() && self.bases.len() < MOST_BASES && !self.bases.contains(&path) {
                self.bases.push(path);
            }
        }
    }

    /// The paths that `word` may stand for.
    fn paths(&self, word: &str) -> Vec<PathBuf> {
        let mut texts = vec![word];
        texts.extend(word.split_once('=').map(|(_, value)| value));
        // Whatever a variable or a substitution gives, it is taken to be one of the project's folders.
        let after_expansion = word.rfind(['$', '}', '`']).map_or(word, |end| &word[end..]);
        if after_expansion.starts_with(['$', '}', '`', '/']) {
            texts.extend(after_expansion.split_once('/').map(|(_, rest)| rest));
        }
        texts.iter().flat_map(|text| self.bases.iter().map(move |base| base.join(expand_home(text)))).collect()
    }

    /// The files that `word` may name. A wildcard stands for the programs in its folder.
    fn files(&self, word: &str) -> Vec<PathBuf> {
        let Some((folder, _)) = word.rsplit_once('/').filter(|(_, name)| name.contains('*')) else {
            return self.paths(word).into_iter().filter(|path| path.is_file()).collect();
        };
        let is_a_program = |path: &PathBuf| path.is_file() && (is_executable(path) || ends_in(path, "bash sh"));
        self.paths(folder).iter().flat_map(|folder| entries(folder)).filter(is_a_program).collect()
    }

    /// The files that `python -m name` may run.
    fn module(&self, name: &str) -> Vec<PathBuf> {
        let path = name.replace('.', "/");
        let names = [name.to_owned(), format!("{path}.py"), format!("{path}/__main__.py")];
        names.iter().flat_map(|name| self.files(name)).collect()
    }

    fn hooks_folder(&mut self, folder: &Path, seen: &mut BTreeSet<PathBuf>) {
        if !folder.canonicalize().is_ok_and(|folder| folder.starts_with(self.checkout) && seen.insert(folder)) {
            return;
        }
        for path in entries(folder) {
            if is_among(&path.file_name().unwrap_or_default().to_string_lossy(), BY_PRODUCTS) {
                continue;
            }
            if path.is_dir() {
                self.hooks_folder(&path, seen);
            } else if path.is_file() && (is_executable(&path) || !is_state(&path)) {
                self.add(path);
            }
        }
    }

    fn add(&mut self, file: PathBuf) {
        if let Ok(file) = file.canonicalize()
            && let Ok(name) = file.strip_prefix(self.checkout)
        {
            self.found.insert(name.to_string_lossy().into_owned(), file.clone());
        }
    }
}

/// Whether the name marks a log or a hook's state. Any other data may be configuration that lists commands to run.
fn is_state(path: &Path) -> bool {
    let name_of = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let name = name_of(path);
    // A rotated log ends in a number or a date.
    let Some((stem, ending)) = name.trim_end_matches(|c: char| c.is_ascii_digit() || ".-".contains(c)).rsplit_once('.')
    else {
        return false;
    };
    let has_the_word = stem.rsplit(['.', '-', '_']).next().is_some_and(|word| is_among(word, STATE_WORDS));
    let is_in_the_folder = path.parent().is_some_and(|it| is_among(name_of(it).trim_start_matches('.'), STATE_WORDS));
    is_among(ending, "jsonl lock log pid")
        || (is_among(ending, STATE_ENDINGS) && stem != "package" && (has_the_word || is_in_the_folder))
}

fn program_of(words: &[String]) -> &str {
    words.first().and_then(|word| word.rsplit('/').next()).unwrap_or_default()
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

fn ends_in(path: &Path, endings: &str) -> bool {
    path.extension().is_some_and(|ending| is_among(&ending.to_string_lossy(), endings))
}

fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| metadata.permissions().mode() & 0o111 != 0)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn project(files: &str) -> (tempfile::TempDir, PathBuf) {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        for path in files.split(' ').map(|name| root.join(name)) {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, "").unwrap();
        }
        (folder, root)
    }

    fn covered(root: &Path, hook: Value) -> String {
        let text = json!({ "hooks": { "Stop": [{ "hooks": [hook] }] } }).to_string();
        Vec::from_iter(scripts_of_hooks(&text, &ClaudeSettings::places(root, root)[0]).into_keys()).join(" ")
    }

    #[test]
    fn a_script_is_found_however_a_hook_names_it() {
        let (_folder, root) = project("bin/a.sh bin/b.py bin/c.js lib/index.js");
        for command in [
            "bin/a.sh",
            "\"$CLAUDE_PROJECT_DIR\"/bin/a.sh --fix",
            "bash \"${CLAUDE_PROJECT_DIR:-./.}/bin/a.sh\"",
            "$(git rev-parse --show-toplevel)/bin/a.sh",
            "sh \"$(git rev-parse --show-toplevel)/bin/a.sh\"",
            "cd \"$CLAUDE_PROJECT_DIR/bin\" && ./a.sh",
            "[ -f bin/a.sh ] && . bin/a.sh || true",
            "timeout 5 bash -c 'true;bin/a.sh>/dev/null'",
            "sh <bin/a.sh",
            "cat bin/a.sh | sh",
            "eval \"$(cat bin/a.sh)\"",
            "echo \"now: $(bin/a.sh)\"",
            "S=bin/a.sh; $S",
            "D=bin; $D/a.sh",
            "for f in bin/*; do sh $f; done",
            "bash --rcfile=bin/../bin/a.sh",
            &format!("{}/bin/a.sh", root.display()),
        ] {
            assert_eq!(covered(&root, json!({ "command": command })), "bin/a.sh", "{command}");
        }
        assert_eq!(covered(&root, json!({ "command": "python3 -m bin.b" })), "bin/b.py");
        assert_eq!(covered(&root, json!({ "command": "node bin/c; node lib" })), "bin/c.js lib/index.js");
        let with_args = json!({ "command": "python3", "args": ["${CLAUDE_PROJECT_DIR}/bin/b.py"] });
        assert_eq!(covered(&root, with_args), "bin/b.py");
    }

    #[test]
    fn what_a_hook_only_reads_or_writes_is_left_out() {
        let (_folder, root) = project("TODO.md log a.log package.json src/a.py");
        for command in ["cat TODO.md package.json", "date >> log", "date | tee -a log", "notify a.log", "ruff src/*.py"]
        {
            assert_eq!(covered(&root, json!({ "command": command })), "", "{command}");
        }
    }

    #[test]
    fn the_folder_of_hooks_counts_without_its_by_products() {
        let (_folder, root) = project(".claude/hooks/lib/a.py .claude/hooks/__pycache__/a.pyc .claude/hooks/a.log");
        assert_eq!(covered(&root, json!({ "command": "true" })), ".claude/hooks/lib/a.py");
        assert_eq!(covered(&root, json!({ "prompt": "Done?" })), "");
    }

    #[test]
    fn a_hooks_state_is_left_out_unless_it_may_be_run() {
        let state = ".log a.log.1 a.pid state.json .lint-cache.json state/1.json";
        let code = "cache/package.json commands.json state.py state/a.sh";
        let in_folder =
            |names: &str| Vec::from_iter(names.split(' ').map(|it| format!(".claude/hooks/{it}"))).join(" ");
        let (_folder, root) = project(&in_folder(&format!("{state} {code}")));
        assert_eq!(covered(&root, json!({ "command": "note .claude/hooks/state.json" })), in_folder(code));
        for command in ["sh .claude/hooks/state.json", "jq -r .next .claude/hooks/state.json | sh"] {
            assert!(covered(&root, json!({ "command": command })).contains("state.json"), "{command}");
        }
    }

    #[test]
    fn configuration_is_left_out_only_for_a_program_that_runs_none_of_it() {
        let (_folder, root) = project("tsconfig.json pyproject.toml lint.json");
        let command = "npx tsc -p tsconfig.json; uv run ruff check --config=pyproject.toml; npx eslint -c lint.json";
        assert_eq!(covered(&root, json!({ "command": command })), "lint.json");
    }

    #[test]
    fn a_servers_script_counts_and_its_data_does_not() {
        let (_folder, root) = project("server/main.py data.json");
        let server = json!({ "command": "uv", "args": ["--directory", "server", "run", "main.py", "data.json"] });
        let found = scripts_of_servers(&json!({ "mcpServers": { "a": server } }).to_string(), &root);
        assert_eq!(Vec::from_iter(found.keys()), ["server/main.py"]);
    }
}
