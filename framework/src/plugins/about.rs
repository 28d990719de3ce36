//! A plugin's `hookpoint.toml`, which describes it and says which versions of the host it is for.

use semver::{Prerelease, Version, VersionReq};
use toml::{Table, Value};

use super::host::Host;
use super::nearest::edits;
use super::report::unambiguous;
use super::trust::Snapshot;

const FILE_NAME: &str = "hookpoint.toml";
const KEYS: [&str; 4] = ["description", "version", "host", "format"];
const LARGEST: usize = 64 << 10;

#[derive(Clone, Debug, Default)]
pub(super) struct About {
    pub description: Option<String>,
    pub version: Option<String>,
    /// The requirement, after the way that it was written.
    host: Option<(String, VersionReq)>,
}

impl About {
    /// Reads the file, if the plugin has one. An error begins with the file's name.
    pub fn read(snapshot: &Snapshot) -> Result<Self, String> {
        let Some(file) = snapshot.file(FILE_NAME) else { return Ok(Self::default()) };
        Self::parse(&file.bytes).map_err(|cause| format!("{}{}", file.path, unambiguous(&cause)))
    }

    /// Fails if the plugin asks for another version of the host.
    pub fn check(self, host: &Host) -> Result<Self, String> {
        let Some((written, required)) = &self.host else { return Ok(self) };
        // A requirement would otherwise refuse every release candidate of a version that it accepts.
        let released = |version: &Version| Version { pre: Prerelease::EMPTY, ..version.clone() };
        let actual = match &host.options.version {
            Some(version) if required.matches(version) || required.matches(&released(version)) => return Ok(self),
            Some(version) => format!("this is version {version}"),
            None => "this program states no version".to_owned(),
        };
        Err(format!("{FILE_NAME}: it needs version `{written}` of its host, and {actual}"))
    }

    /// The version and the description, for a review.
    pub fn lines(&self) -> Vec<String> {
        let version = self.version.iter().map(|version| format!("version {version:.100}"));
        version.chain(self.description.iter().map(|description| format!("{description:.500}"))).collect()
    }

    /// An error is worded to follow the file's name.
    fn parse(bytes: &[u8]) -> Result<Self, String> {
        if bytes.len() > LARGEST {
            return Err(": it is larger than 64 KiB".to_owned());
        }
        let text = str::from_utf8(bytes).map_err(|_| ": it is not UTF-8 text")?.trim_start_matches('\u{feff}');
        let table = text.parse::<Table>().map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            format!(":{}: {}", before.matches('\n').count() + 1, error.message())
        })?;
        Self::of_table(table).map_err(|cause| format!(": {cause}"))
    }

    fn of_table(table: Table) -> Result<Self, String> {
        let mut values = KEYS.map(|_| None);
        for (key, value) in table {
            match KEYS.iter().position(|known| known.eq_ignore_ascii_case(&key)) {
                Some(index) if values[index].is_some() => return Err(format!("it has `{}` twice", KEYS[index])),
                Some(index) => values[index] = Some(value),
                None => check_unknown(&key, &value)?,
            }
        }
        let [description, version, host, format] = values;
        if format.is_some_and(|format| format != Value::Integer(1)) {
            return Err("this program reads only `format = 1`".to_owned());
        }
        let text = |key: &str, value: Option<Value>| match value {
            Some(Value::String(text)) => Ok(Some(text.trim().to_owned())),
            Some(_) => Err(format!("`{key}` is a text, so put it in quotes")),
            None => Ok(None),
        };
        let required = |written: String| match written.parse() {
            Ok(required) => Ok((written, required)),
            Err(error) => Err(format!("`host` is a requirement such as \"1.2\" or \">=1.2, <3\": {error}")),
        };
        Ok(Self {
            description: text("description", description)?,
            version: text("version", version)?,
            host: text("host", host)?.map(required).transpose()?,
        })
    }
}

/// Other keys, such as `license`, are the author's own. One that was meant as ours must not be ignored.
fn check_unknown(key: &str, value: &Value) -> Result<(), String> {
    let nested = value.as_table().into_iter().flat_map(Table::keys);
    let first_word = key.split(['_', '-']).next().unwrap_or(key);
    let is_meant = |known: &&str| edits(first_word, known, known.len() / 4).is_some();
    if let Some(known) = KEYS.into_iter().find(is_meant) {
        Err(format!("there is no key `{key}`; the nearest is `{known}`"))
    } else if let Some(inner) = nested.into_iter().find(|inner| KEYS.contains(&&*inner.to_lowercase())) {
        Err(format!("`{inner}` belongs at the top of the file, not under `[{key}]`"))
    } else {
        Ok(())
    }
}
