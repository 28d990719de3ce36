//! The `tracing` feature. In a binary of its own, as a subscriber changes which path calls take.

#![cfg(feature = "tracing")]

use std::sync::{Arc, Mutex};

use hookpoint::{Next, extensible, extension};
use tracing_subscriber::fmt::format::FmtSpan;

#[extensible]
fn shipping(grams: u32) -> u32 {
    tracing::info!("body");
    grams
}

#[extension(start = shipping, order = 10)]
fn packaging(grams: &mut u32) {
    tracing::info!("inside");
    *grams += 1;
}

#[extension(around = shipping)]
fn wrapper(next: Next<'_, u32>) -> u32 {
    next.run()
}

#[derive(Clone, Default)]
struct Output(Arc<Mutex<Vec<u8>>>);

impl std::io::Write for Output {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

#[test]
fn each_run_is_a_span_even_if_the_subscriber_comes_after_the_first_call() {
    assert_eq!(shipping(1), 2);

    let (output, format) = (Output::default(), tracing_subscriber::fmt().without_time());
    let writer = output.clone();
    format
        .with_max_level(tracing::Level::DEBUG)
        .with_span_events(FmtSpan::NEW)
        .with_writer(move || writer.clone())
        .init();
    assert_eq!(shipping(1), 2);

    let span = r#"extension{point="spans::shipping" phase=start name="packaging" order=10}"#;
    let output = String::from_utf8(output.0.lock().unwrap().clone()).unwrap();
    let around = r#"extension{point="spans::shipping" phase=around name="wrapper" order=50}"#;
    let lines = |span, event| format!("DEBUG {span}: hookpoint: new\n INFO {span}: spans: {event}\n");
    assert_eq!(output, lines(span, "inside") + &lines(around, "body"));
}
