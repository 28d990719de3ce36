//! Following a path through its symbolic links.

use std::path::{Component, Path, PathBuf};

/// The most symbolic links to follow in one path, as on Linux. The limit ends a cycle of links.
const MAX_LINKS: usize = 40;

/// Where a path ends, and the symbolic links that it passes.
pub(crate) struct Route {
    pub end: PathBuf,
    pub links: Vec<PathBuf>,
}

impl Route {
    pub fn new(start: &Path, path: &Path) -> Self {
        let mut route = Self { end: start.to_owned(), links: Vec::new() };
        route.follow(path);
        route
    }

    fn follow(&mut self, path: &Path) {
        for component in path.components() {
            match component {
                Component::CurDir => {}
                Component::ParentDir => {
                    self.end.pop();
                }
                Component::Prefix(_) | Component::RootDir => self.end.push(component),
                Component::Normal(name) => {
                    let next = self.end.join(name);
                    match next.read_link() {
                        Ok(target) if self.links.len() < MAX_LINKS => {
                            self.links.push(next);
                            self.follow(&target);
                        }
                        // Canonicalising also normalises letter case, on a file system that ignores it.
                        _ => self.end = next.canonicalize().unwrap_or(next),
                    }
                }
            }
        }
    }
}
