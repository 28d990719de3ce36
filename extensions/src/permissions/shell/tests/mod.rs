mod allowing;
mod denying;
mod naming_paths;
mod with_bash;

use super::*;

const ROOT: &str = "/project";

struct Project {
    allow: Patterns,
    deny: Patterns,
}

impl Project {
    fn with(allow: &[&str], deny: &[&str]) -> Self {
        let pattern = |rule: &&str| Pattern::parse(&rule[rule.find('(').unwrap() + 1..rule.len() - 1]).unwrap();
        Self { allow: allow.iter().map(pattern).collect(), deny: deny.iter().map(pattern).collect() }
    }

    fn allows(&self, line: &str) -> bool {
        self.allow.allow(&Line::parse(line, ROOT.as_ref()), ROOT.as_ref())
    }

    fn denies(&self, line: &str) -> bool {
        self.deny.found_in(&Line::parse(line, ROOT.as_ref())).is_some()
    }

    fn offer(&self, line: &str) -> Vec<String> {
        self.allow.offer(&Line::parse(line, ROOT.as_ref()), ROOT.as_ref())
    }
}
