//! A Python extension that makes a `Set`, `Return` or `Fail`, and then loses it.

use crate::support::*;

const PRELUDE: &str = "
import asyncio, concurrent.futures, contextlib, hookpoint, threading
from hookpoint import Fail, Return, Set, extension

class Stop(Fail):
    def __init__(self, reason): self.args = (reason,)

class Empty(Set):
    def __init__(self): super().__init__(items=[])

EITHER = (ValueError, Fail)
REFUSAL = Fail('no')
def check(): raise Fail('no')
async def check_later(): check()
def cached(): return Return(['cached'])
";

/// What `order` gives, twice alike, with this function as its extension. The body's first line is line 18.
fn outcome(keyword: &str, options: &str, body: &str) -> Result<String, String> {
    let folders = Folders::new();
    let source =
        format!("{PRELUDE}@extension({options})\n{keyword} hook(items):\n    {}\n", body.replace('\n', "\n    "));
    folders.write(&format!("user/plugins/a/{START}/_60_a.py"), &source);
    let _plugins = folders.default_builder().load().unwrap();
    let first = ordered();
    assert_eq!(ordered(), first);
    first
}

#[test]
fn a_verdict_that_is_not_returned_or_raised_breaks_the_extension() {
    let at_line_18 = format!("made Fail(…) and did not raise it, at {START}/_60_a.py:18");
    for (body, cause) in [
        ("Fail('no')", &*at_line_18),
        ("Stop('no')", "made Stop(…) and did not raise it"),
        ("Set(items=[])", "made Set(…) and did not return it"),
        ("Empty()", "made Empty(…) and did not return it"),
        ("kept = Return([])", "made Return(…) and did not return it"),
        ("cached()", "made Return(…) and did not return it"),
        ("if items: Fail('no')\nreturn Return([])", &at_line_18),
        ("if items: Empty()\nreturn Return([])", "made Empty(…) and did not return it"),
        ("return Fail('no')", "must be raised"),
    ] {
        for keyword in ["def", "async def"] {
            let error = outcome(keyword, "", body).unwrap_err();
            assert!(error.contains(cause), "{body}: {error}");
        }
    }
}

#[test]
fn an_extension_may_choose_among_verdicts() {
    for body in [
        "choice = Return(['a'])\nif items: choice = Return(['b'])\nreturn choice",
        "refusal = Fail('no')\nif not items: raise refusal\nreturn {1: Return(['b']), 2: Empty()}[1]",
    ] {
        assert_eq!(outcome("def", "", body).unwrap(), "b");
    }
}

#[test]
fn a_refusal_that_is_swallowed_still_refuses() {
    for (keyword, body) in [
        ("def", "try: check()\nexcept Exception: pass"),
        ("def", "try: check()\nexcept: pass"),
        ("def", "try: raise Stop('no')\nexcept BaseException: return Return([])"),
        ("def", "try: check()\nexcept: raise ValueError"),
        ("def", "try: check()\nexcept Stop: pass\nexcept: pass"),
        ("def", "try: check()\nfinally: return"),
        ("def", "try: raise REFUSAL\nexcept: pass"),
        ("def", "try:\n try: check()\n except: pass\nexcept Fail: pass"),
        ("def", "try:\n try: check()\n except Fail: raise\nexcept: pass"),
        ("def", "try:\n try: check()\n except Fail:\n  if items: raise\nexcept: pass"),
        ("def", "try: items.copy()\nexcept Fail: pass\ntry: check()\nexcept: pass"),
        ("def", "with contextlib.suppress(BaseException): check()"),
        ("def", "with concurrent.futures.ThreadPoolExecutor() as pool: pool.submit(check)"),
        ("def", "thread = threading.Thread(target=check); thread.start(); thread.join()"),
        ("async def", "try: await check_later()\nexcept: pass"),
        ("async def", "await asyncio.gather(check_later(), return_exceptions=True)"),
    ] {
        assert_eq!(outcome(keyword, "guard=True, optional=True", body), Err("no".into()), "{body}");
    }
}

#[test]
fn a_handler_that_names_fail_takes_the_refusal_back() {
    for (keyword, body) in [
        ("def", "try: check()\nexcept Fail: pass"),
        ("def", "try: check()\nexcept hookpoint.Fail as refusal: print(refusal)"),
        ("def", "from hookpoint import Fail as Local\ntry: check()\nexcept Local: pass"),
        ("def", "try: check()\nexcept (ValueError, Fail): pass\nexcept: pass"),
        ("def", "try: check()\nexcept EITHER: pass"),
        ("def", "try: raise Stop('no')\nexcept ValueError: pass\nexcept Stop: pass"),
        ("def", "try:\n try: check()\n except: items.copy(); raise\nexcept Fail: pass"),
        ("def", "try:\n with contextlib.nullcontext(1): check()\nexcept Fail: pass"),
        ("def", "with contextlib.suppress(Fail): check()"),
        ("async def", "from hookpoint import Fail as Local\ntry: await check_later()\nexcept Local: pass"),
        ("async def", "try: await asyncio.to_thread(check)\nexcept Fail: pass"),
        ("async def", "try: await asyncio.create_task(check_later())\nexcept Fail: pass"),
    ] {
        assert_eq!(outcome(keyword, "guard=True", body), Ok("linked".into()), "{body}");
    }
}

#[test]
fn a_refusal_that_is_a_constant_refuses_only_the_calls_that_raise_it() {
    let folders = Folders::new();
    let source = format!("{PRELUDE}@extension\ndef hook(items):\n    if 'bad' in items: raise REFUSAL");
    folders.write(&format!("user/plugins/a/{START}/_60_a.py"), &source);
    let _plugins = folders.default_builder().load().unwrap();
    assert_eq!((order(vec!["bad".into()], "ann"), ordered()), (Err("no".into()), Ok("linked".into())));
}

#[test]
fn a_stop_iteration_is_reported_as_itself_with_its_line() {
    for keyword in ["def", "async def"] {
        let error = outcome(keyword, "", "next(iter([]))").unwrap_err();
        assert!(error.ends_with(&format!("raised StopIteration, at {START}/_60_a.py:18")), "{error}");
    }
}
