//! Markdown files that begin with fields between two `---` lines.
//!
//! The fields look like YAML, but people write `description: Fixes #12: fast`, and other agents accept that. So each
//! field is read separately, and YAML's rules apply only to a value that is wholly in quotes.

use std::path::Path;

/// The cost of parsing YAML grows with the square of its nesting.
const LARGEST_FRONT: usize = 16 << 10;

/// A Markdown file, split into the fields of its front matter and its body.
#[derive(Debug)]
pub struct Document {
    /// Names and values as they were typed.
    fields: Vec<(String, String)>,
    /// The text after the front matter.
    pub body: String,
}

impl Document {
    /// Parses `text`. An error message names the file `path`.
    pub fn parse(text: &str, path: &Path) -> Result<Self, String> {
        let (front, body) = split(text).map_err(|cause| fault(path, cause))?;
        let document = Self { fields: fields(front), body: body.trim().to_owned() };
        let is_repeated =
            |field: &&&str| document.fields.iter().filter(|(name, _)| plain(name) == plain(field)).count() > 1;
        match ["name", "description", "disable-model-invocation", "user-invocable"].iter().find(is_repeated) {
            Some(field) => Err(fault(path, &format!("`{field}` is given twice"))),
            None => Ok(document),
        }
    }

    /// Whether the file has any fields in its front matter.
    pub fn has_fields(&self) -> bool {
        !self.fields.is_empty()
    }

    /// The names of the fields that are not in `used`.
    pub fn fields_besides(&self, used: &[&str]) -> Vec<String> {
        self.fields
            .iter()
            .map(|(name, _)| name.clone())
            .filter(|name| !used.iter().any(|it| plain(it) == plain(name)))
            .collect()
    }

    /// Reads a field as a YAML list, or as items between commas or spaces. Text in parentheses after an item is
    /// dropped.
    pub fn list(&self, field: &str) -> Option<Vec<String>> {
        let line = self.line(field)?;
        let outside = Vec::from_iter(
            line.split('(')
                .enumerate()
                .map(|(at, part)| if at == 0 { part } else { part.split_once(')').map_or("", |it| it.1) }),
        );
        let items =
            outside.into_iter().flat_map(|part| part.split([',', ' ', '[', ']'])).map(|item| item.trim_matches(QUOTES));
        Some(items.filter(|item| !matches!(*item, "" | "-")).map(str::to_owned).collect())
    }

    /// Reads a field as one line, or `None` if it is missing or blank. A `#` in it is text, not a comment.
    pub fn line(&self, field: &str) -> Option<String> {
        let text = unquoted(self.typed(field)?);
        let words = Vec::from_iter(text.split_whitespace());
        (!matches!(words[..], [] | ["~" | "null"])).then(|| words.join(" "))
    }

    /// Reads a field whose value is short, such as a name. In such a field, a `#` begins a comment.
    pub fn word(&self, field: &str) -> Option<String> {
        let line = self.line(field)?;
        Some(line.split(" #").next()?.trim_matches(QUOTES).to_owned()).filter(|word| !word.starts_with('#'))
    }

    /// Reads a field that is true or false. An error message names the file `path`.
    pub fn flag(&self, field: &str, path: &Path) -> Result<Option<bool>, String> {
        let read = |word: String| match &*word.to_lowercase() {
            "true" | "yes" | "on" | "1" => Ok(true),
            "false" | "no" | "off" | "0" => Ok(false),
            _ => Err(fault(path, &format!("`{field}` must be true or false"))),
        };
        self.word(field).map(read).transpose()
    }

    /// The `description`, or else the first line of the text.
    pub fn description(&self) -> Option<String> {
        self.line("description").or_else(|| Some(self.body.lines().next()?.trim_start_matches(['#', ' ']).to_owned()))
    }

    /// Each value of a field as it was typed, with its line ends and indents.
    pub fn all_typed(&self, field: &str) -> impl Iterator<Item = &str> + use<'_> {
        let field = plain(field);
        self.fields.iter().filter(move |(name, _)| plain(name) == field).map(|(_, value)| value.as_str())
    }

    fn typed(&self, field: &str) -> Option<&str> {
        self.fields.iter().find(|(name, _)| plain(name) == plain(field)).map(|(_, value)| value.trim())
    }
}

const QUOTES: [char; 6] = ['"', '\'', '“', '”', '‘', '’'];

fn fault(path: &Path, cause: &str) -> String {
    format!("{}: its front matter: {cause}", path.display())
}

fn plain(name: &str) -> String {
    name.to_lowercase().replace(['-', '_'], "")
}

/// Splits `text` into the front matter, without its `---` lines, and the body.
fn split(text: &str) -> Result<(&str, &str), &'static str> {
    let is_fence = |line: &str| line.trim_end() == "---";
    let mut lines = text.trim_start().split_inclusive('\n');
    let Some(opening) = lines.next().filter(|line| is_fence(line)) else { return Ok(("", text)) };
    let rest = &text.trim_start()[opening.len()..];
    let (front, closed) = rest.split_at(lines.take_while(|line| !is_fence(line)).map(str::len).sum());
    match closed.is_empty() {
        true => Err("no `---` line closes it"),
        false if front.len() > LARGEST_FRONT => Err("it is larger than 16 KiB"),
        false => Ok((front, closed.split_once('\n').map_or("", |(_, body)| body))),
    }
}

fn fields(front: &str) -> Vec<(String, String)> {
    // Front matter that is wholly in braces is YAML or JSON that a program wrote, so parse it as a whole.
    if front.trim_start().starts_with('{')
        && let Ok(serde_json::Value::Object(fields)) = serde_norway::from_str(front)
    {
        return fields.into_iter().map(|(name, value)| (name, value.to_string())).collect();
    }
    let (mut fields, mut margin) = (Vec::<(String, String)>::new(), None);
    for line in front.lines() {
        let (text, indent) = (line.trim_start(), line.len() - line.trim_start().len());
        let is_outermost = indent <= margin.unwrap_or(indent);
        let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
        match text.split_once([':', '：']).map(|(name, value)| (name.trim().trim_matches(QUOTES), value)) {
            Some((name, value)) if is_outermost && is_name(name) && !value.starts_with("//") => {
                margin.get_or_insert(indent);
                fields.push((name.to_owned(), value.to_owned()));
            }
            _ if is_outermost && text.starts_with('#') => {}
            _ => fields.last_mut().into_iter().for_each(|(_, value)| value.extend(["\n", line])),
        }
    }
    fields
}

fn unquoted(typed: &str) -> String {
    let (first_line, more) = typed.split_once('\n').unwrap_or((typed, ""));
    let header = first_line.split(" #").next().unwrap_or_default().trim_end();
    if header.starts_with(['|', '>']) && header[1..].chars().all(|c| c.is_ascii_digit() || "+-".contains(c)) {
        return more.to_owned();
    }
    let Some(inner) = typed.strip_prefix(['"', '\'']) else { return typed.to_owned() };
    // A backspace or a bell in the result means that a literal backslash was read as an escape.
    let is_text = |text: &String| !text.contains(|c: char| c.is_control() && !matches!(c, '\n' | '\t'));
    let as_typed = || inner.strip_suffix(QUOTES).unwrap_or(typed).to_owned();
    serde_norway::from_str(typed).ok().filter(is_text).unwrap_or_else(as_typed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_description_is_read_whole_whether_or_not_it_is_yaml() {
        for (typed, read) in [
            ("Cuts a release: tests, tag", "Cuts a release: tests, tag"),
            ("Fixes issue #12 and more", "Fixes issue #12 and more"),
            ("[beta] *Any* `file` & @name", "[beta] *Any* `file` & @name"),
            (">- # folded\n  One\n\n  # two: 2", "One # two: 2"),
            ("\n  \"On the\n  next lines\"", "On the next lines"),
            (
                "Goes on\nwithout an indent, see\nhttps://example.com",
                "Goes on without an indent, see https://example.com",
            ),
            ("'It''s quoted' # comment", "It's quoted"),
            ("\"Say \"hi\" to \\d\"", "Say \"hi\" to \\d"),
            ("\"Finds \\bword\"", "Finds \\bword"),
            ("\"Quoted\" at first only", "\"Quoted\" at first only"),
            ("\u{a0}\"Curly”", "Curly"),
            ("2024", "2024"),
        ] {
            let text = format!(
                "---\n# A comment\nargument-hint: [a] [b]\ndescription: {typed}\nName: x # y\nmetadata:\n  name: z\n---\nBody"
            );
            let document = Document::parse(&text, Path::new("")).unwrap();
            assert_eq!(
                [document.line("description").unwrap(), document.word("name").unwrap(), document.body],
                [read, "x", "Body"]
            );
        }
    }

    #[test]
    fn a_flag_has_many_spellings_and_a_doubtful_one_is_a_fault() {
        let flag = |front| {
            let path = Path::new("");
            Document::parse(&format!("---\n{front}\n---"), path)?.flag("user-invocable", path)
        };
        for front in
            ["user-invocable: True", "  userInvocable: \"yes\" # why", "user_invocable:on", "{ user-invocable: true }"]
        {
            assert_eq!(flag(front), Ok(Some(true)), "{front}");
        }
        assert!(flag("user-invocable: ture").is_err() && flag("user-invocable: no\nuser-invocable: yes").is_err());
    }
}
