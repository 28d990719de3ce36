//! Undocumented behaviour that hosts and plugins come to rely on.

use std::error::Error;
use std::fmt::Debug;
use std::sync::mpsc;

use hookpoint::plugins::{self, NoticeKind, PluginError, PluginInfo, Review};
use hookpoint::{AttachError, Call, Extension, ExtensionError, ExtensionInfo, Handle, Plugins, Point, dynamic};
use hookpoint::{Scope, ScopeBuilder};

use crate::support::*;

#[test]
fn public_types_cross_threads() {
    fn shared<T: Debug + Send + Sync + 'static>() {}
    fn error<T: Error + Send + Sync + 'static>() {}

    shared::<(Call, Extension, ExtensionInfo, Handle, Point, Scope, ScopeBuilder, dynamic::Builder)>();
    shared::<(Plugins, plugins::Builder, PluginInfo, Review)>();
    error::<AttachError>();
    error::<ExtensionError>();
    error::<PluginError>();
}

#[test]
#[deny(unfulfilled_lint_expectations)]
#[expect(unused_must_use)]
fn plugins_that_are_not_kept_are_warned_of() {
    Folders::new().builder().load().unwrap();
}

#[test]
fn a_notice_gives_its_parts() {
    let (folders, (sender, received)) = (Folders::new(), mpsc::channel());
    folders.write(&format!("user/plugins/a/{START}/_60_say.py"), &python("", "print('hello')"));
    let builder = folders.builder().on_notice(move |notice| {
        let _ = sender.send((notice.kind(), notice.plugin().to_owned(), notice.text().to_owned()));
    });
    let plugins = builder.load().unwrap();
    ordered().unwrap();
    drop(plugins);
    assert_eq!(received.recv().unwrap(), (NoticeKind::Output, "a".into(), "hello".into()));
}

#[test]
fn a_review_debugs_without_the_files_bytes() {
    let folders = Folders::new();
    folders.write("project/plugins/a/register_callbacks.py", &"#".repeat(10_000));
    let text = format!("{:?}", folders.load().review("a").unwrap());
    assert!(text.contains("register_callbacks.py") && text.len() < 300, "{text}");
}

#[test]
fn a_callbacks_point_and_function_have_no_keywords() {
    let folders = Folders::new();
    let source = "import hookpoint\nhookpoint.register_callback(point='ordered', function=lambda: None)";
    folders.write("user/plugins/a/register_callbacks.py", source);
    assert!(faults(&folders.load())[0].contains("positional-only"));
}
