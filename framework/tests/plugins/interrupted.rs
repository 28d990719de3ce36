//! Calls that the host interrupts or abandons.

use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use crate::support::*;

const LATER: &str = "user/plugins/a/_functions/shop/later/start/_50_slow.py";

/// A statement that creates `path`.
fn touch(path: &Path) -> String {
    format!("open({path:?}, 'w').close()")
}

/// Begins a call, and drops it once `sign` exists.
async fn abandon(value: u8, sign: &Path) {
    let appears = async {
        while !sign.exists() {
            tokio::task::yield_now().await;
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
    };
    tokio::select! {
        biased;
        () = appears => {}
        answer = later(value) => panic!("it answered {answer:?}"),
    }
}

#[test]
fn an_interrupted_guard_refuses_even_if_optional_and_judges_the_next_call() {
    for options in ["guard=True, timeout=9999", "guard=True, optional=True, timeout=9999"] {
        let folders = Folders::new();
        let sign = folders.path("hangs");
        let body = format!("if 'hang' in items: {}; time.sleep(9999)", touch(&sign));
        folders.write(&format!("user/plugins/a/{START}/_50_g.py"), &python(options, &body));
        let watched = sign.clone();
        let _plugins = folders.builder().interrupt_when(move || watched.exists()).load().unwrap();

        let error = order(vec!["hang".into()], "ann").unwrap_err();
        assert_eq!(error, format!("plugin `a`: `g` ({START}/_50_g.py:2) was interrupted"));
        assert_eq!(ordered().unwrap_err(), error);
        fs::remove_file(sign).unwrap();
        assert_eq!(ordered().unwrap(), "linked");
    }
}

#[test]
fn an_executable_is_interrupted_even_after_it_has_closed_its_output() {
    for close in ["", "exec >&-"] {
        let folders = Folders::new();
        let sign = folders.path("hangs");
        // A batch file cannot close its output.
        let cmd =
            "echo x> \"%HOOKPOINT_DATA_DIR%\\..\\..\\..\\..\\hangs\"\npython -c \"import time; time.sleep(9999)\"";
        folders.write_script(
            &format!("user/plugins/a/{START}/_50_g"),
            [&format!("{close}\n: > {sign:?}\nsleep 9999"), cmd],
        );
        let _plugins = folders.builder().interrupt_when(move || sign.exists()).load().unwrap();
        assert!(ordered().unwrap_err().ends_with("was interrupted"));
    }
}

#[test]
fn an_interrupted_load_is_an_error() {
    let folders = Folders::new();
    let sign = folders.path("hangs");
    folders.write("user/plugins/a/register_callbacks.py", &format!("import time\n{}\ntime.sleep(9999)", touch(&sign)));
    let error = folders.builder().interrupt_when(move || sign.exists()).load().unwrap_err();
    assert_eq!(error.to_string(), "interrupted while loading plugins");
}

#[test]
fn an_interrupted_host_can_still_call_a_plugin_that_works() {
    let (folders, is_interrupted) = (Folders::new(), Arc::new(AtomicBool::new(false)));
    folders.write(&format!("user/plugins/a/{START}/_60_a.py"), &appending("clean"));
    let watched = Arc::clone(&is_interrupted);
    let _plugins = folders.builder().interrupt_when(move || watched.load(SeqCst)).load().unwrap();
    is_interrupted.store(true, SeqCst);
    assert_eq!(ordered().unwrap(), "linked clean");
}

#[tokio::test]
async fn dropping_a_call_ends_the_plugins_work_and_the_next_call_does_not_wait_for_it() {
    let folders = Folders::new();
    let sign = folders.path("hangs");
    let source = format!(
        "import hookpoint, time\n@hookpoint.extension(timeout=9999)\ndef slow(value):\n    \
         if value == 1: {}; time.sleep(9999)\n    return hookpoint.Set(value=value * 2)",
        touch(&sign)
    );
    folders.write(LATER, &source);
    let plugins = folders.load();
    abandon(1, &sign).await;
    assert_eq!(later(2).await, Ok(4));

    fs::remove_file(&sign).unwrap();
    abandon(1, &sign).await;
    drop(plugins);
    assert_eq!(folders.notices(), [""; 0]);
}
