//! Fractions between a host and its plugins.
//!
//! These tests matter most with `--features serde_json/arbitrary_precision`, which any crate can turn on.

use hookpoint::extensible;
use serde::{Deserialize, Serialize};

use crate::support::*;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Amount {
    Grams(f64),
    Words(String),
}

#[extensible(module = "scales")]
fn weigh(amount: Amount) -> Result<Amount, String> {
    Ok(amount)
}

const WEIGH: &str = "user/plugins/a/_functions/scales/weigh/start";

#[test]
fn a_time_limit_may_be_a_fraction() {
    let folders = Folders::new();
    folders.write(&format!("user/plugins/a/{START}/_60_a.py"), &python("timeout=30.5", "items.append('ran')"));
    let _plugins = folders.default_builder().load().unwrap();
    assert_eq!(ordered().unwrap(), "linked ran");
}

#[test]
fn a_fraction_fits_an_untagged_enum_however_it_is_spelt() {
    let python = |body| python("", body).replace("hook(items)", "hook()");
    for (file, source) in [
        ("_50_a.py".into(), python("return hookpoint.Set(amount=0.00001)")),
        ("_50_a.py".into(), python("return hookpoint.Return(hookpoint.host.same(0.00001))")),
        printing("_50_a", r#"{"return": 0.0000100}"#),
    ] {
        let folders = Folders::new();
        folders.write(&format!("{WEIGH}/{file}"), &source);
        let _plugins = folders.default_builder().function("same", Ok::<Amount, String>).load().unwrap();
        assert_eq!(weigh(Amount::Words("some".into())), Ok(Amount::Grams(0.00001)), "{source}");
    }
}

#[test]
fn a_number_that_json_lacks_is_an_error_in_settings_and_in_a_host_functions_result() {
    let folders = Folders::new();
    let source = "import hookpoint\n@hookpoint.extension\ndef hook():\n    hookpoint.host.limit(None)\n";
    folders.write("user/plugins/a/_functions/shop/echo/start/_10_hook.py", source);
    let error = folders.builder().settings("a", [f64::NAN]).load().unwrap_err().to_string();
    assert!(error.contains("JSON has no number NaN"), "{error}");

    let _plugins = folders.builder().function("limit", |(): ()| Ok::<_, String>(f64::INFINITY)).load().unwrap();
    let error = crate::support::echo(0.into()).unwrap_err();
    assert!(error.contains("JSON has no number inf"), "{error}");
}
