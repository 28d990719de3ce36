//! Sources that `add` refuses, and what it must not run.

use super::*;

impl Shared {
    #[track_caller]
    fn refuses(&self, line: &str, expected: &str) {
        let before = self.entries();
        let error = self.run(line, Some("trust")).unwrap_err();
        assert!(error.contains(expected), "{error}");
        assert_eq!(self.entries(), before);
    }

    /// Commits entries that need not exist as files, each a mode, an object and a path.
    fn commit_entries(&self, entries: &str) {
        self.git(&["read-tree", "one"], "");
        self.git(&["update-index", "--add", "--index-info"], entries);
        self.commit();
    }

    fn blob(&self, text: &str) -> String {
        self.git(&["hash-object", "-w", "--stdin"], text)
    }
}

#[test]
fn a_source_that_is_not_there_is_named() {
    let shared = Shared::new();
    shared.refuses(&format!("add {}-gone", shared.url()), "stock-gone: cannot clone it: fatal: ");
    shared.refuses("add no-such-folder", "no-such-folder: ");
    shared.refuses("add URL --rev nine", "it has no revision `nine`");
    shared.refuses("add URL --path tax", "has no folder `tax`");
    shared.refuses("add FOLDER --path ../stock", "`../stock` is not a folder within the source");
    shared.refuses("add URL --name ../stock", "will not do as a plugin's name");
    shared.agree("add URL");
    shared.refuses("add URL", "the user has a plugin `stock` already");
    shared.refuses("add URL --name Stock", "the user has a plugin `stock` already");

    fs::rename(shared.folders.path("stock"), shared.folders.path("moved")).unwrap();
    shared.refuses("update", "cannot clone it");
    assert_eq!(shared.running(), "one");
}

#[test]
fn what_a_plugin_cannot_have_is_refused_before_it_is_written() {
    let shared = Shared::new();
    shared.agree("add URL");
    let (small, large) = (shared.blob("../../outside"), shared.blob(&"0".repeat(1 << 20)));
    let copies = |blob: &str, count| String::from_iter((0..count).map(|name| format!("100644 {blob}\t{name}\n")));
    for (entries, expected) in [
        (format!("120000 {small}\tlink\n"), "link: a plugin that needs trust cannot have symlinks"),
        (format!("160000 {small}\tinner\n"), "inner: it is a submodule"),
        (copies(&large, 257), "a plugin can have 10,000 files and 256 MiB at most"),
        (copies(&small, 10_001), "a plugin can have 10,000 files and 256 MiB at most"),
        (format!("100644 {small}\t_functions/shop/gone/start/_10_a.py\n"), "there is no point `shop::gone`"),
        (format!("100644 {small}\t_functions/shop/order/start/_10_a.sh\n"), "start/_10_a.sh: "),
        (format!("100644 {small}\t_functions/shop/order/start/_10_a.rs\n"), "build the crate"),
        (format!("100644 {}\thookpoint.toml\n", shared.blob("host = '9'")), "it needs version `9` of its host"),
    ] {
        shared.commit_entries(&entries);
        shared.refuses("add URL --name other", expected);
        shared.refuses("update", expected);
    }
    assert_eq!(shared.running(), "one");
}

#[test]
fn a_sources_text_stays_an_argument() {
    let shared = Shared::new();
    let marker = shared.folders.path("ran");
    let touch = format!("touch '{}'", marker.display());
    let add = |words: &[&str]| run_words(shared.folders.builder(), &[&["add", "--name=a"], words].concat(), None);
    for source in ["--upload-pack=false:x".to_owned(), format!("ext::sh -c {}", touch.replace(' ', "% "))] {
        let error = add(&["--", &source]).unwrap_err();
        assert!(error.contains("cannot clone it") && !error.contains("usage"), "{error}");
    }
    for rev in [format!("--upload-pack={touch}"), "--all".to_owned(), "one\nHEAD".to_owned()] {
        assert!(add(&[&format!("--rev={rev}"), &shared.url()]).unwrap_err().contains("it has no revision"));
    }
    assert!(!marker.exists());
}

#[test]
fn a_token_in_a_url_is_not_shown() {
    let shared = Shared::new();
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let error = shared.run(&format!("add http://ann:s3cret@{closed}/stock.git"), None).unwrap_err();
    assert!(error.starts_with(&format!("http://{closed}/stock.git: ")) && !error.contains("s3cret"), "{error}");
}

#[test]
fn a_record_that_cannot_be_read_stops_changes_and_not_plugins() {
    let shared = Shared::new();
    shared.agree("add URL");
    shared.folders.write("user/plugin_sources.json", r#"{"version": 2}"#);
    for line in ["update", "remove stock --yes", "add URL --name other"] {
        shared.refuses(line, "plugin_sources.json: it has version 2");
    }
    assert_eq!(shared.running(), "one");
}
