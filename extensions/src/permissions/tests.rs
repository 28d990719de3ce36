use hookpoint_agent::Permissions;

use super::*;

struct Project {
    context: ToolContext,
    rules: Rules,
    _folder: tempfile::TempDir,
}

impl Project {
    fn with(allow: &[&str], deny: &[&str]) -> Self {
        let (folder, mut permissions) = (tempfile::tempdir().unwrap(), Permissions::default());
        let context = ToolContext::new(folder.path()).unwrap();
        [permissions.allow, permissions.deny] =
            [allow, deny].map(|rules| rules.iter().map(|rule| (*rule).to_owned()).collect());
        let rules =
            Rules::of(Written { by_source: vec![(Source::Settings, permissions)], ..Written::default() }, &context);
        Self { context, rules, _folder: folder }
    }

    fn request(&self, access: Access) -> Request<'_> {
        Request { context: &self.context, tool: "tool", of_server: None, accesses: vec![access], written_path: None }
    }
}

#[test]
fn a_path_rule_starts_at_the_project_and_no_wildcard_reaches_what_is_guarded() {
    let project = Project::with(
        &["edit(src/**)", "Edit(/docs)", "edit(*.md)", "edit(.claude/notes)"],
        &["read(.env)", "Read(./secrets/**)", "read(//etc/shadow)"],
    );
    let path = |path| project.context.working_dir().join(path);
    let may_write = |file| project.rules.allow(&project.request(Access::Write(path(file))));
    assert!(["src/a/b.rs", "docs/a/b", "a/b.md", ".claude/notes"].into_iter().all(may_write));
    assert!(
        !["srcx/a", "a/src/b", "SRC/a", "src/.git/hooks/a", ".hookpoint/AGENTS.md", "/elsewhere/a.md"]
            .into_iter()
            .any(may_write)
    );
    let is_denied = |file| project.rules.denying(&project.request(Access::Read(path(file)))).is_some();
    assert!([".env", "a/.ENV", "secrets/a/b", "/etc/shadow"].into_iter().all(is_denied));
    assert!(![".env.example", "a/secrets/b"].into_iter().any(is_denied));
}

#[test]
fn a_rule_that_holds_back_and_cannot_be_read_is_a_doubt() {
    for rule in ["shell(git push", "shel(git push)", "git push", "edit()", "read([)"] {
        assert_eq!(Project::with(&[], &[rule]).rules.doubts.len(), 1, "{rule}");
    }
    assert_eq!(Project::with(&[], &["WebFetch(domain:example.com)", "WebSearch"]).rules.unused.len(), 2);
}
