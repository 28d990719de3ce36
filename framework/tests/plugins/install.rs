//! A plugin's own packages, from a wheel that is built here, so that nothing is downloaded.

use std::fs;
use std::process::Command;

use hookpoint::plugins::Status;

use crate::support::*;

const BUILD_WHEEL: &str = r#"
import sys, zipfile
with zipfile.ZipFile(sys.argv[1], "w") as wheel:
    wheel.writestr("teapot.py", "SOUND = 'whistle'")
    wheel.writestr("teapot-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: teapot\nVersion: 1.0\n")
    wheel.writestr("teapot-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
    wheel.writestr("teapot-1.0.dist-info/RECORD", "")
"#;

const INSTALL: &str = "run `shop plugins install a`";

#[test]
fn a_trusted_plugin_is_installed_when_asked_and_then_runs() {
    let folders = Folders::new();
    let requirements = "\u{feff}# For the sound.\r\n--no-index\r\n\r\n./teapot-1.0-py3-none-any.whl\r\n";
    folders.write("project/plugins/a/requirements.txt", requirements);
    folders.write(
        &format!("project/plugins/a/{START}/_60_use.py"),
        &python("", "import teapot; items.append(teapot.SOUND)"),
    );
    let wheel = folders.path("project/plugins/a/teapot-1.0-py3-none-any.whl");
    assert!(Command::new(PYTHON).args(["-c", BUILD_WHEEL]).arg(wheel).output().unwrap().status.success());
    let plugins = folders.builder().command_name("shop plugins").load().unwrap();

    assert!(
        plugins.install("a").unwrap_err().to_string().ends_with("not trusted as it is now; see `shop plugins trust a`")
    );
    assert!(plugins.review("a").unwrap().to_string().contains("Trust does not cover the packages that are downloaded"));
    trust(&plugins, "a");
    assert!(faults(&plugins)[0].ends_with(&format!("`teapot-1.0-py3-none-any.whl` is not installed; {INSTALL}")));
    assert!(ordered().is_err() && !folders.path("user/plugin_environments").exists());

    plugins.install("a").unwrap();
    assert_eq!((statuses(&plugins), ordered().unwrap()), (vec![Status::Loaded], "linked whistle".into()));

    // A failed installation keeps the earlier one, which is used only for the requirements that it was built from.
    folders.write("project/plugins/a/requirements.txt", "--no-index\nno-such-package");
    trust(&plugins, "a");
    assert!(faults(&plugins)[0].ends_with(INSTALL));
    assert!(plugins.install("a").unwrap_err().to_string().contains("no-such-package"));
    folders.write("project/plugins/a/requirements.txt", requirements);
    trust(&plugins, "a");
    assert_eq!(ordered().unwrap(), "linked whistle");
    let root = fs::read_dir(folders.path("user/plugin_environments")).unwrap().next().unwrap().unwrap().path();
    assert_eq!(
        fs::read_dir(root.join("a")).unwrap().filter(|entry| entry.as_ref().unwrap().path().is_dir()).count(),
        1
    );
}

#[test]
fn a_plugin_whose_python_already_has_its_packages_needs_no_installation() {
    let folders = Folders::new();
    folders.write(&format!("user/plugins/a/{START}/_60_a.py"), &appending("ran"));
    folders.write(
        "user/plugins/a/requirements.txt",
        "Teapot[lid] >= 1 \\\n  --hash=sha256:0  # why\nelsewhere; os_name == 'java'\n",
    );
    folders.write("site/teapot-1.0.dist-info/METADATA", "Name: teapot\nVersion: 1.0\n");
    // The worker ignores PYTHONPATH, so the folder goes on the path by hand.
    let start = "import runpy, sys; sys.path.append(sys.argv[1]); sys.argv = sys.argv[-3:]; runpy.run_path(sys.argv[0], run_name='__main__')";
    let sh = format!("exec python3 -B -c \"{start}\" {:?} \"$@\"", folders.path("site"));
    let python = folders.write_script("python", [&sh, &format!("python -B -c \"{start}\" \"%~dp0site\" %*")]);
    let plugins = folders.builder().python(&python).load().unwrap();
    assert_eq!(ordered().unwrap(), "linked ran");
    drop(plugins);

    let fitting = ["==1", "==1.0.*", "~=1.0", ">0.9,<1.0.1", "!=1.1", "===1.0", "(>=1) ; os_name == 'posix'"];
    let others =
        ["==2", "==1.1.*", "~=0.9", ">=1,<1.0", "!=1.*", ">1.0", ">=1.1rc1", ">1; os_name == 'posix'", " @ file:///a"];
    for version in fitting.iter().chain(&others) {
        folders.write("user/plugins/a/requirements.txt", &format!("teapot{version}"));
        let faults = faults(&folders.builder().python(&python).load().unwrap());
        assert_eq!(
            faults.iter().any(|fault| fault.contains("is not installed")),
            others.contains(version),
            "{version}"
        );
        assert_eq!(faults.is_empty(), fitting.contains(version), "{faults:?}");
    }

    folders.write("user/plugins/a/requirements.txt", "Teapot");
    let plugins = folders.builder().command_name("shop plugins").load().unwrap();
    assert_eq!(faults(&plugins), [format!("plugin `a`: requirements.txt: `Teapot` is not installed; {INSTALL}")]);
}
