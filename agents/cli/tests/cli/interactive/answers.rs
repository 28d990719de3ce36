//! What is shown.

use super::*;

const RICH: &str = "# Plan\n\nSome **bold** words and `code`, in a sentence that is longer than forty columns.\n\n\
    - one\n- 二つ目の項目はとても長いので折り返されるはずです\n\n> quoted\n\n```sh\necho hi\n```\n\n\
    | File | Lines |\n|---|--:|\n| main.rs | 7 |\n";

#[test]
fn an_answer_is_shown_as_it_arrives_under_a_spinner_and_then_once() {
    let (sandbox, model) = (Sandbox::new(), Puppet::new());
    let pty = Pty::start(&chatting(&sandbox, &model.base_url()));
    assert!(pty.prompt().ends_with("coding · openai/local\n>"));
    pty.enter("Go");
    let speech = model.asked();
    speech.send(text("The **first** part"));
    pty.shows("The first part");
    pty.shows("~5 tokens · Esc stops");
    speech.send(text(" goes on.\n\nThe second."));
    speech.send(json!({ "choices": [], "usage": { "prompt_tokens": 1200, "completion_tokens": 100 } }));
    speech.end("stop");

    let screen = pty.prompt();
    assert!(screen.contains("> Go\n\nThe first part goes on.\n\nThe second.\n"), "{screen}");
    assert_once(&screen, "first");
    assert_once(&screen, "s · 1.3k tokens\n");
    assert!(!screen.contains("Esc stops") && pty.raw().contains("\x1b[1mfirst\x1b[0m"));
}

#[test]
fn at_40_columns_everything_fits_and_a_resize_is_followed() {
    let long = "a line of the file that is a good deal longer than the screen is wide";
    let replies = [write("notes.txt", long), Reply::answer(RICH), Reply::answer(RICH)];
    let (sandbox, server) = (Sandbox::new(), Server::scripted(replies));
    let pty = Pty::new(&chatting(&sandbox, &server.base_url()), 40, true);
    pty.run("/help");
    pty.enter("Go");
    pty.answer("y");
    let expected = "Plan\n\nSome bold words and code, in a sentence\nthat is longer than forty columns.\n\n\
        • one\n• 二つ目の項目はとても長いので折り返され\n  るはずです\n\n▎ quoted\n\n  sh\n  echo hi\n\n\
        File     Lines\n───────  ─────\nmain.rs      7\n";
    assert_once(&pty.prompt(), expected);
    assert!(!pty.has_overflowed(), "{}", pty.screen());

    pty.resize(100);
    assert_once(&pty.run("Again"), "in a sentence that is longer");
}

#[test]
fn no_color_leaves_out_every_style() {
    let (sandbox, server) = (Sandbox::new(), Server::scripted([write("a", "new\n"), Reply::answer(RICH)]));
    let pty = Pty::start(chatting(&sandbox, &server.base_url()).env("NO_COLOR", "1"));
    pty.prompt();
    pty.press("/\t");
    pty.shows("/compact");
    pty.press(CTRL_C);
    pty.enter("Go");
    pty.answer("y");
    assert!(pty.prompt().contains("# Plan\n\nSome bold words and `code`"));
    let raw = pty.raw();
    let codes = raw.split("\x1b[").skip(1);
    let mut styles = codes.filter_map(|code| code.split_once('m').map(|(numbers, _)| numbers));
    let is_style = |numbers: &&str| numbers.chars().all(|c| c.is_ascii_digit() || c == ';') && *numbers != "0";
    assert_eq!(styles.find(is_style), None, "{raw:?}");
}

#[test]
fn escape_codes_and_keys_never_reach_the_terminal() {
    let code = "\x1b]0;owned\x07";
    let answer = format!(
        "{code} &#27;]0;owned&#7; &#x9b;2J [a](<&#27;]0;owned>)\n\n```{code}\n{code}\n```\n\n|{code}|\n|-|\n\n\
         {KEY} &#115;{}",
        &KEY[1..]
    );
    let pieces =
        Vec::from_iter(answer.chars()).chunks(5).map(|piece| text(&String::from_iter(piece))).collect::<Vec<_>>();
    let replies = [
        Reply::tool_call("read_file", json!({ "file_path": "file" })),
        Reply::tool_call(code, json!({ code: code })),
        write(code, code),
        Reply::stream(pieces.into_iter().chain([finish("stop")])),
        Reply::error(400, code),
    ];
    let (sandbox, server) = (Sandbox::new(), Server::scripted(replies));
    sandbox.write("file", code);
    let agent = json!({ "name": "odd", "description": code, "system_prompt": "", "tools": [], "user_prompt": code });
    sandbox.write(".hookpoint/agents/odd.json", &agent.to_string());
    let pty = Pty::start(&chatting(&sandbox, &server.base_url()));
    pty.enter("Go");
    pty.answer("y");
    for line in ["Fail", "/agent", "/agent odd"] {
        pty.run(line);
    }

    let (screen, raw) = (pty.screen(), pty.raw());
    assert!(screen.contains("└ \\u{1b}]0;owned\\u{7}") && screen.contains("[masked] [masked]"), "{screen}");
    assert_eq!(raw.matches('\x07').count(), 1, "only the question rings the bell");
    for forbidden in ["\x1b]0", "\u{9b}", &KEY[1..]] {
        assert!(!raw.contains(forbidden), "{forbidden:?} in {raw:?}");
    }
}

#[test]
fn a_rejected_turn_is_marked_and_each_error_is_shown_once() {
    let cut_off = Reply::stream([text("Half of"), finish("length")]);
    let (_sandbox, _server, pty) =
        chat([cut_off, Reply::answer("Whole."), Reply::error(400, "bad luck"), Reply::answer("Fine again.")]);
    assert_once(&pty.run("Go"), "Half of\n✗ That was not the answer.\nwarning: the token limit cut the response off\n");
    assert_once(&pty.run("Fail"), "bad luck");
    assert_once(&pty.run("/hepl"), "error: there is no command /hepl");
    assert_once(&pty.run("Once more"), "Fine again.");
}

#[test]
fn a_sub_agents_work_is_named_and_indented() {
    let (sandbox, _server, pty) = chat([
        Reply::tool_call("invoke_agent", json!({ "agent_name": "planning", "prompt": "Look" })),
        Reply::tool_call("read_file", json!({ "file_path": "a" })),
        Reply::answer("It has\ntwo lines."),
        Reply::answer("Done."),
    ]);
    sandbox.write("a", "1\n2\n");
    let expected = "● invoke_agent planning Look\n  ┌ planning\n  │ ● read_file a\n  │   └ 2 lines\n  \
        │ It has\n  │ two lines.\n  └ 2 lines\n\nDone.\n";
    assert_once(&pty.run("Go"), expected);
}

#[test]
fn a_call_has_a_short_path_and_a_command_the_end_of_its_output() {
    let sandbox = Sandbox::new();
    let read = Reply::tool_call("read_file", json!({ "file_path": sandbox.working_dir().join("a") }));
    let server = Server::scripted([read, shell("seq 6; false"), Reply::answer("Done.")]);
    sandbox.write("a", "only line");
    let pty = Pty::start(chatting(&sandbox, &server.base_url()).arg("--yes"));
    let expected = "● read_file a\n  └ only line\n\n● shell seq 6; false\n  │ … 2 earlier lines\n  \
        │ 3\n  │ 4\n  │ 5\n  │ 6\n  └ Exit status 1\n";
    assert_once(&pty.run("Go"), expected);
}

#[test]
fn the_completion_notice_has_a_row_of_its_own() {
    let (sandbox, model) = (Sandbox::new(), Puppet::new());
    let pty = Pty::start(chatting(&sandbox, &model.base_url()).args(["--set", "notify_after_seconds=0"]));
    pty.enter("Go");
    let speech = model.asked();
    pty.shows("Working");
    speech.send(text("Done."));
    speech.end("stop");
    let screen = pty.prompt();
    assert!(screen.contains("> Go\n\nDone.\nFinished after ") && !screen.contains("Working"), "{screen}");
}
