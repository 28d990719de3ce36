//! Settings that come straight from the crate `toml`, as a host of one's own may hand them to a plugin.

use std::fs;

use hookpoint::Plugins;

#[test]
fn a_date_reaches_the_plugin_as_text() {
    let user_dir = tempfile::tempdir().unwrap();
    let plugin = user_dir.path().join("plugins/a");
    fs::create_dir_all(&plugin).unwrap();
    let source = "import hookpoint\nassert hookpoint.settings() == {'days': ['2024-03-04']}, hookpoint.settings()";
    fs::write(plugin.join("register_callbacks.py"), source).unwrap();

    let settings: toml::Table = "days = [2024-03-04]".parse().unwrap();
    let plugins = Plugins::builder().user_dir(user_dir.path()).settings("a", settings).load().unwrap();
    assert_eq!(plugins.list()[0].status().to_string(), "loaded");
}
