use std::fs;

use hookpoint_agent::{Access, DecisionKind, Permissions};
use serde_json::{Value, json};

use super::sources::{Source, Written};
use super::*;

struct Project {
    context: ToolContext,
    policy: Policy,
    _folder: tempfile::TempDir,
}

impl Project {
    fn with(allow: &[&str], deny: &[&str]) -> Self {
        Self::started_in("", allow, deny)
    }

    fn started_in(subfolder: &str, allow: &[&str], deny: &[&str]) -> Self {
        let (folder, mut permissions) = (tempfile::tempdir().unwrap(), Permissions::default());
        [".git", subfolder].iter().for_each(|name| fs::create_dir_all(folder.path().join(name)).unwrap());
        let context = ToolContext::new(folder.path().join(subfolder)).unwrap();
        [permissions.allow, permissions.deny] =
            [allow, deny].map(|rules| rules.iter().map(|rule| (*rule).to_owned()).collect());
        let written = Written { by_source: vec![(Source::Settings, permissions)], ..Written::default() };
        Self { policy: Policy::compile(&context, written, Vec::new()), context, _folder: folder }
    }

    fn create(&self, files: &[&str]) {
        for path in files.iter().map(|file| self.context.resolve(file)) {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, "").unwrap();
        }
    }

    /// A call of `tool`, on a path or a command line.
    fn call(&self, tool: &str, subject: &str) -> Request<'_> {
        let (path, cwd) = (self.context.resolve(subject), self.context.working_dir().to_owned());
        let access = match tool {
            "read_file" => Access::Read(path),
            "create_file" => Access::Write(path),
            "delete_file" => Access::Delete(path),
            "shell" => Access::Shell { command: subject.to_owned(), cwd },
            _ => Access::Other(String::new()),
        };
        Request::new(&self.context, tool, &Value::Null, vec![access])
    }

    fn stops(&self, request: &Request<'_>) -> bool {
        self.policy.restriction(request).kind() == DecisionKind::Deny
    }

    fn denies(&self, tool: &str, subject: &str) -> bool {
        self.stops(&self.call(tool, subject))
    }

    fn allows(&self, tool: &str, subject: &str) -> bool {
        self.policy.allowed.cover(&self.call(tool, subject))
    }
}

#[test]
fn an_allow_rule_starts_at_the_project_and_no_wildcard_reaches_what_is_guarded() {
    let rules =
        ["edit(src/**)", "Edit(/docs)", "edit(*.md)", "edit(*.json)", "edit(.claude/notes)", "edit(app/[id]/**)"];
    let project = Project::with(&rules, &[]);
    for path in ["src/a/b.rs", "docs/a/b", "a/b.md", ".claude/notes", "app/[id]/page.tsx"] {
        assert!(project.allows("create_file", path), "{path}");
    }
    for path in
        ["srcx/a", "a/src/b", "SRC/a", "src/.git/hooks/a", ".hookpoint/AGENTS.md", "/elsewhere/a.md", ".mcp.json"]
    {
        assert!(!project.allows("create_file", path), "{path}");
    }
    for rule in ["Edit", "create_file", "edit(**)"] {
        let project = Project::with(&[rule], &[]);
        for path in [".husky/pre-commit", ".cargo/config.toml", "a/.envrc", ".VSCode/tasks.json", ".config/git/config"]
        {
            assert!(project.allows("create_file", "a") && !project.allows("create_file", path), "{rule} {path}");
        }
    }
}

#[test]
fn a_path_rule_that_restricts_covers_what_its_author_meant() {
    for (rule, covered, spared) in [
        ("read(.env)", "a/.ENV", ".env.example"),
        ("read(*.key)", "a/b.key", "a/key"),
        ("Read(./secrets/**)", "secrets", "a/secrets/b"),
        ("Read(secrets/**)", "pkg/secrets/a", "secrets2/a"),
        ("Read(src/components/**)", "src/components/a", "a/src/components/b"),
        ("read(//etc/shadow)", "/etc/shadow", "etc/shadow"),
        ("Read(/private/etc/**)", "/private/etc/a", "a/private/etc/b"),
        ("Read(/private/etc/**)", "private/etc/a", "private/a"),
        ("read(app/[id]/page.tsx)", "app/[id]/page.tsx", "app/x/page.tsx"),
        ("read(**/[post-id]/*.tsx)", "app/[post-id]/a.tsx", "app/p/a.tsx"),
        ("read(app/[[...all]]/**)", "app/[[...all]]/a", "app/all/a"),
        ("read(v[0-9].txt)", "v1.txt", "va.txt"),
        ("read({a/b,c}.{pem,key})", "a/b.key", "b.key"),
        ("Read(./Finance (2024)/**)", "Finance (2024)/a", "Finance/a"),
        ("Read(.\\secrets\\**)", "secrets/a", "a"),
        ("Read(\"./.env\")", ".env", "env"),
        ("Read(.env:*)", ".env.local", "env"),
        ("Read(file_path:.env)", ".env", "env"),
        ("Read(a/../b)", "b", "a"),
        ("Grep(docs/**)", "docs/a", "a"),
        ("read_file(docs)", "docs/a", "a"),
    ] {
        let project = Project::with(&[], &[rule]);
        assert!(project.denies("read_file", covered) && project.denies("create_file", covered), "{rule}");
        assert!(!project.denies("read_file", spared) && project.policy.faults.is_empty(), "{rule}");
    }
    assert!(Project::with(&[], &["Read($HOME/Library/**)"]).denies("read_file", "~/Library/a"));
    let project = Project::started_in("pkg", &[], &["Read(./.env)"]);
    assert!(project.denies("read_file", ".env") && project.denies("read_file", "../.env"));
    let project = Project::with(&[], &["Delete(./uv.lock)"]);
    assert!(project.denies("delete_file", "uv.lock") && project.denies("shell", "rm uv.lock"));
    assert!(!project.denies("create_file", "uv.lock") && !project.denies("shell", "ls"));
}

#[test]
fn an_exception_applies_to_the_rules_before_it_and_opens_no_covered_folder() {
    let rules = ["Read(*.env)", "Read(secrets/**)", "Read(!sample.env)", "Read(!secrets/public/**)", "Read(late/*)"];
    let project = Project::with(&[], &rules);
    assert!(!project.denies("read_file", "a/sample.env"));
    for path in ["a.env", "secrets/sample.env", "secrets/public/a", "late/sample.env"] {
        assert!(project.denies("read_file", path), "{path}");
    }
}

#[test]
fn path_rules_apply_to_the_words_and_redirections_of_a_command() {
    let project =
        Project::with(&["shell"], &["Read(./.env)", "Edit(./locked.txt)", "Read(**/*secret*)", "Read(./build)"]);
    project.create(&[".env", "locked.txt", "build/a", "src/a"]);
    std::os::unix::fs::symlink(".env", project.context.resolve("alias")).unwrap();
    for line in [
        "cat .env",
        "cat < .env",
        "head -1 src/../.env",
        "cat alias",
        "cd src && cat ../.env",
        "sh -c 'cat .env'",
        "echo x > locked.txt",
        "echo x | tee -a locked.txt",
        "sed -i s/a/b/ locked.txt",
        "ls build",
        "uv run rm -r build",
        "npx rimraf build",
        "make -f .env",
    ] {
        assert!(project.denies("shell", line), "{line}");
    }
    for line in [
        "cat locked.txt",
        "ls src",
        "git commit -m 'Ignore .env'",
        "kubectl get secrets",
        "npm run build",
        "cargo build",
    ] {
        assert!(!project.denies("shell", line), "{line}");
    }
    let project = Project::with(&["shell"], &["Edit"]);
    assert!(project.denies("shell", "echo a > b") && !project.denies("shell", "cargo test 2>/dev/null"));
}

#[test]
fn a_secret_is_allowed_only_by_a_rule_that_names_it() {
    let secrets = [".env", "app/.env.production", "prod.env", "tls/server.key", ".ssh/config", "id_rsa", ".npmrc"];
    let project = Project::with(&["Read", "read_file", "edit(**)", "Bash(cat:*)", "Bash(cp:*)"], &[]);
    project.create(&secrets);
    for path in secrets {
        assert!(project.policy.hides(&project.context.resolve(path)), "{path}");
        assert!(!project.allows("read_file", path) && !project.allows("create_file", path), "{path}");
        assert!(!project.allows("shell", &format!("cat {path}")), "{path}");
    }
    for path in [".env.example", "sample.env", "id_rsa.pub", "src/env.rs", "venv/.env/lib/a.py"] {
        project.create(&[path]);
        assert!(project.allows("read_file", path) && project.allows("shell", &format!("cat {path}")), "{path}");
    }
    assert!(!project.allows("shell", "cp a .git/hooks/pre-commit") && project.allows("shell", "cp a b"));

    let project = Project::with(&["read(.env*)", "read(*.pem)", "shell(cat *)", "shell(wc id_rsa)"], &[]);
    project.create(&[".env.local", "a.pem", "id_rsa"]);
    assert!(project.allows("read_file", ".env.local") && project.allows("shell", "cat a.pem"));
    assert!(project.allows("shell", "wc id_rsa") && !project.allows("read_file", "id_rsa"));
}

#[test]
fn a_rule_may_name_a_tool_in_any_known_way() {
    for (rule, tool) in [
        ("agent_run_shell_command", "shell"),
        ("BASH", "shell"),
        ("Bash(*)", "shell"),
        ("Ba*", "shell"),
        ("edit_file", "create_file"),
        ("apply_patch", "delete_file"),
        ("Delete", "delete_file"),
        ("Task", "invoke_agent"),
        ("Skill", "activate_skill"),
        ("deploy", "Deploy"),
    ] {
        let project = Project::with(&[], &[rule]);
        assert!(project.denies(tool, "a") && !project.denies("read_file", "a"), "{rule}");
    }
    assert!(Project::with(&["Bash(*)"], &[]).allows("shell", "echo $(date) > a"));
}

#[test]
fn a_rule_may_test_an_argument() {
    for (rule, tool, covered, spared) in [
        ("Bash(run_in_background: true)", "shell", json!({ "background": true }), json!({ "background": false })),
        ("Agent(Helper)", "invoke_agent", json!({ "agent_name": "helper " }), json!({ "agent_name": "helper2" })),
        ("Task(subagent_type:a*)", "invoke_agent", json!({ "agent_name": "ab" }), json!({})),
        ("skill(deploy)", "activate_skill", json!({ "skill_name": "Deploy" }), json!({ "skill_name": "test" })),
        ("Skill(deploy *)", "activate_skill", json!({ "skill_name": "deploy" }), json!({ "skill_name": "test" })),
    ] {
        let project = Project::with(&[], &[rule]);
        let denies = |arguments| project.stops(&Request::new(&project.context, tool, arguments, Vec::new()));
        assert!(denies(&covered) && !denies(&spared), "{rule}");
    }
    assert!(Project::with(&[], &["Bash(command:rm *)"]).denies("shell", "rm a"));
}

#[test]
fn the_names_of_servers_and_their_tools_are_compared_without_punctuation() {
    let covers = |rule: &str, server: &str, tool: &str| {
        let project = Project::with(&[], &[rule]);
        let of_server = Some((names::comparable(server), names::comparable(tool)));
        let mut request = project.call("offered_name", "");
        request.of_server = of_server;
        project.stops(&request)
    };
    for rule in ["mcp__db__db_wipe", "mcp(db/db.wipe)", "mcp__*wipe*", "mcp__*", "mcp__db", "mcp__db__*", "mcp(*/db*)"]
    {
        assert!(covers(rule, "DB", "db.wipe"), "{rule}");
    }
    assert!(covers("mcp__my__db__wipe", "my__db", "wipe") && !covers("mcp__db__wipe", "db", "read"));
}

#[test]
fn an_allow_rule_that_claude_code_skips_allows_nothing_and_is_named() {
    for rule in ["*", "B*", "mcp__*", "Write(src/**)", "Bash(run_in_background:true)", "WebFetch(domain:a.b)"] {
        let project = Project::with(&[rule], &[]);
        assert!(!project.allows("shell", "ls") && !project.allows("create_file", "src/a"), "{rule}");
        assert_eq!((project.policy.unused.len(), project.policy.faults.len()), (1, 0), "{rule}");
    }
}

#[test]
fn a_restriction_that_cannot_be_followed_stops_what_it_might_cover_and_nothing_else() {
    for (rule, stopped) in [
        ("shell(git push", "shell"),
        ("git push", "shell"),
        ("edit()", "create_file shell"),
        ("read([)", "read_file create_file shell"),
        ("deploy(production)", "deploy"),
        ("src/**", "read_file create_file shell deploy"),
    ] {
        let project = Project::with(&[], &[rule]);
        let denied =
            ["read_file", "create_file", "shell", "deploy"].into_iter().filter(|tool| project.denies(tool, "a"));
        assert_eq!((Vec::from_iter(denied).join(" "), project.policy.faults.len()), (stopped.to_owned(), 1), "{rule}");
    }
    for rule in ["NotebookEdit(a/**)", "Cd(~/x)", "WebSearch", "Agent(model:opus)", "# Keep these sorted"] {
        let project = Project::with(&[], &[rule]);
        assert!(!project.denies("shell", "cd ~/x") && project.policy.faults.is_empty(), "{rule}");
    }
}

#[test]
fn the_policy_is_kept_until_a_file_changes() {
    let project = Project::with(&[], &[]);
    let load = || Policy::load(&project.context, None);
    assert!(std::sync::Arc::ptr_eq(&load(), &load()));
    project.create(&[".hookpoint/settings.toml"]);
    // Each version has the same length, and follows the last at once.
    for name in ["a", "b", "c"] {
        let rules = format!("permissions.deny = ['read({name})']");
        fs::write(project.context.resolve(".hookpoint/settings.toml"), rules).unwrap();
        assert_eq!(
            ["a", "b", "c"].map(|it| load().hides(&project.context.resolve(it))),
            ["a", "b", "c"].map(|it| it == name)
        );
    }
}
