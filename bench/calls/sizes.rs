//! The future of a function that holds a large argument across an `.await`.

use std::future::ready;

type Large = [u8; 1024];

async fn plain(bytes: Large) -> u8 {
    let index = ready(0).await;
    bytes[index]
}

#[tracing::instrument]
async fn instrumented(bytes: Large) -> u8 {
    let index = ready(0).await;
    bytes[index]
}

#[hookpoint::extensible]
async fn point(bytes: Large) -> u8 {
    let index = ready(0).await;
    bytes[index]
}

pub fn print() {
    let bytes = [0; 1024];
    println!("{} {} {}", size_of_val(&plain(bytes)), size_of_val(&instrumented(bytes)), size_of_val(&point(bytes)));
}
