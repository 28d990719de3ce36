//! Which module a `require` means, by Luau's rules.
//!
//! A module's path is its file's without `.luau`, and that of `folder/init.luau` is `folder`. `./` starts from the
//! module's parent, and `@self/` from the module itself.

use super::program::Program;

impl Program {
    /// The path of the module that the file `from` means by `require(written)`.
    pub fn resolve(&self, from: &str, written: &str) -> Result<&str, String> {
        if let Some(module) = self.module(written).filter(|_| written.starts_with('@') && !written.contains('/')) {
            return Ok(module);
        }
        let folder = Vec::from_iter(from.split('/'));
        let (file, folder) = folder.split_last().expect("a path has a part");
        let stem = file.rsplit_once('.').map_or(*file, |(stem, _)| stem);
        let is_init = stem == "init";
        let own = if is_init { folder.to_vec() } else { [folder, &[stem]].concat() };

        let path = written.replace('\\', "/");
        match path.split_once('/').unwrap_or((&path, "")) {
            (alias, rest) if alias.eq_ignore_ascii_case("@self") => self.find(&own, rest, written),
            (alias, _) if alias.starts_with('@') => Err(format!("the host has no module `{written}`")),
            ("." | "..", _) if path.contains('/') => match self.find(&own, &format!("../{path}"), written) {
                Err(error) if is_init && self.find(folder, &path, written).is_ok() => {
                    Err(format!("{error}; in init.luau, write `@self/{}`", path.trim_start_matches("./")))
                }
                found => found,
            },
            _ if written == "hookpoint" => Err("`hookpoint` is a global, and needs no `require`".to_owned()),
            _ => {
                let mark = if self.modules.contains_key(&format!("@{written}")) { "@" } else { "./" };
                Err(format!("a path begins with ./ or ../, and a module of the host's with @; try `{mark}{written}`"))
            }
        }
    }

    fn find(&self, start: &[&str], path: &str, written: &str) -> Result<&str, String> {
        let mut parts = start.to_vec();
        for part in path.split('/') {
            match part {
                "" | "." => {}
                ".." => drop(parts.pop().ok_or_else(|| format!("`{written}` leads out of the plugin"))?),
                _ => parts.push(part),
            }
        }
        let stem = parts.join("/");
        let file = format!("{stem}.luau");
        parts.push("init.luau");
        match (self.module(&file), self.module(&parts.join("/"))) {
            (Some(file), Some(init)) => Err(format!("`{written}` could be {file} or {init}; rename one")),
            (Some(found), None) | (None, Some(found)) => Ok(found),
            (None, None) => {
                let in_another_case = || self.modules.keys().find(|path| path.eq_ignore_ascii_case(&file));
                let found = self.module(&stem).or_else(|| in_another_case().map(String::as_str));
                found.ok_or_else(|| format!("the plugin has no file {file}"))
            }
        }
    }

    fn module(&self, path: &str) -> Option<&str> {
        self.modules.get_key_value(path).map(|(path, _)| path.as_str())
    }
}
