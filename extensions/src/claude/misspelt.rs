//! Events and matchers that name nothing, but were probably meant for a guard.

use super::tools;

/// The guard's event that an unknown `name` may mean. None of Claude Code's own events has such a name.
pub fn event(name: &str) -> Option<&'static str> {
    let name = name.replace(['_', '-', ' '], "").to_lowercase();
    let begins = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
    if begins(&["pretool", "beforetool", "tooluse", "toolcall"]) {
        Some("PreToolUse")
    } else if begins(&["permissionreq", "permissionsreq"]) || name == "permission" {
        Some("PermissionRequest")
    } else if begins(&["userpromptsub", "promptsubmit", "beforeprompt", "preprompt"]) || name == "userprompt" {
        Some("UserPromptSubmit")
    } else {
        None
    }
}

/// The tools that `matcher` nearly names, and that it does not match by any of their names, as `takes` tells.
pub fn tools(matcher: &str, takes: impl Fn(&[&str]) -> bool) -> Vec<String> {
    let words = words_of(matcher);
    let mut meant = Vec::new();
    for names in tools::all_names().filter(|names| !takes(names)) {
        meant.extend(names.iter().find(|name| words.iter().any(|word| is_near(word, name))).map(|it| (*it).to_owned()));
    }
    meant.dedup();
    meant
}

/// The alternatives of a matcher that are meant as whole names. Those in `Notebook(Edit|Read)` are not.
fn words_of(matcher: &str) -> Vec<&str> {
    let bare = matcher.trim_start_matches('^').trim_end_matches('$');
    let bare = bare.strip_prefix('(').and_then(|it| it.strip_suffix(')')).unwrap_or(bare).trim_start_matches("?:");
    match bare.split_once('(') {
        Some(_) if bare.contains('|') => Vec::new(),
        // A rule such as `Read(.env)` is a valid regular expression, which matches no tool.
        Some((tool, _)) => vec![tool],
        None => bare.split(['|', ',', ' ']).map(|word| word.trim_matches(['^', '$', '.', '*'])).collect(),
    }
}

fn is_near(word: &str, name: &str) -> bool {
    let (word, name) = (word.to_lowercase(), name.to_lowercase());
    let most_slips = if name.len() < 8 { 1 } else { 2 };
    // A plugin's `ask` is no slip for `Task`.
    let is_alike = word.len() == name.len() || word.chars().next() == name.chars().next();
    is_alike && word.len().abs_diff(name.len()) <= most_slips && strsim::damerau_levenshtein(&word, &name) <= most_slips
}
