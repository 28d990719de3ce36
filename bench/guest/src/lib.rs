//! `bench/peers/extism/guest` does the same work.

#[hookpoint::extension(start = bench::point)]
fn add(x: &mut u64) {
    *x += 1;
}

#[hookpoint::extension(start = bench::guarded, guard)]
fn limit(x: u64) -> Result<(), &'static str> {
    if x > 9_999 { Err("too large") } else { Ok(()) }
}

#[hookpoint::extension(start = bench::render)]
fn replace(text: &mut String) {
    *text = text.replace("coffee", "tea");
}
