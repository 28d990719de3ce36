//! Servers that refuse one image, too many, or all.

use std::fs;

use crate::plugins::asking;
use crate::support::{PNG, Reply, Request, Run, Sandbox, Server};

/// The base64 form of the three bytes that mark each of the images `a` to `d`.
const MARKS: [&str; 4] = ["YWFh", "YmJi", "Y2Nj", "ZGRk"];

fn with_images() -> Sandbox {
    let sandbox = Sandbox::new();
    for name in ["a", "b", "c", "d"] {
        let mut bytes = PNG.to_vec();
        bytes.resize(3_000, 0);
        bytes.extend(name.repeat(3).bytes());
        fs::write(sandbox.working_dir().join(name), bytes).unwrap();
    }
    sandbox
}

fn images_in(request: &Request) -> String {
    let body = request.body.to_string();
    "abcd".chars().zip(MARKS).filter(|(_, mark)| body.contains(&format!("A{mark}\""))).map(|(name, _)| name).collect()
}

fn refusing(status: u16, message: &'static str, refuses: fn(&str) -> bool) -> Server {
    Server::new(
        move |request| {
            if refuses(&images_in(&request)) { Reply::error(status, message) } else { Reply::answer("Done.") }
        },
    )
}

/// Sends `message` in the test's session, and returns the warnings and the images of the request that was answered.
fn say(sandbox: &Sandbox, server: &Server, message: &str) -> (String, String) {
    let run = Run::of(asking(sandbox, server, message).args(["--session", "s"]));
    assert_eq!(run.stdout, "Done.\n", "{run:?}");
    (run.stderr, images_in(server.requests().last().unwrap()))
}

#[test]
fn only_the_image_at_fault_is_left_out_also_in_later_runs() {
    let sandbox = with_images();
    let server = refusing(400, "Could not process image", |images| images.contains('b'));
    say(&sandbox, &server, "@a");
    let (warnings, sent) = say(&sandbox, &server, "@b @c");
    assert!(sent == "ac" && warnings.contains("does not take 1 of this session's images"), "{sent} {warnings}");
    let requests = server.requests().len();
    assert_eq!(say(&sandbox, &server, "@d"), (String::new(), "acd".to_owned()));
    assert_eq!(server.requests().len(), requests + 1);
}

#[test]
fn the_oldest_images_are_left_out_if_there_are_too_many_in_whatever_words() {
    for (status, message) in [
        (400, "At least one of the image dimensions exceed max allowed size for many-image requests: 2000 pixels"),
        (400, "At most 2 image(s) may be provided in one request."),
        (400, "Too many images"),
        (400, "Request payload size exceeds the limit: 20971520 bytes."),
        (413, "Payload Too Large"),
        (400, "image quota per call reached"),
    ] {
        let (sandbox, server) = (with_images(), refusing(status, message, |images| images.len() > 2));
        say(&sandbox, &server, "@a @b");
        let (warnings, sent) = say(&sandbox, &server, "@c");
        assert!(sent == "bc" && warnings.contains("the latest 2"), "{message}: {sent} {warnings}");
        assert_eq!(say(&sandbox, &server, "@d").1, "cd");
    }
}

#[test]
fn a_model_that_cannot_see_goes_on_without_images_and_is_not_retried() {
    let (sandbox, server) = (with_images(), refusing(500, "image input is not supported", |images| !images.is_empty()));
    let (warnings, sent) = say(&sandbox, &server, "@a");
    assert!(sent.is_empty() && warnings.contains("openai/x does not take"), "{warnings}");
    assert!(server.requests()[1].said_by("user").concat().contains("The image is left out"));
}

#[test]
fn an_error_that_only_mentions_images_costs_none() {
    let sandbox = with_images();
    let server = refusing(400, "Invalid schema for function 'resize_image'", |_| true);
    assert_eq!(Run::of(asking(&sandbox, &server, "@a @b").args(["--session", "s"])).status, Some(1));
    assert_eq!(say(&sandbox, &refusing(400, "", |_| false), "Again").1, "ab");
}
