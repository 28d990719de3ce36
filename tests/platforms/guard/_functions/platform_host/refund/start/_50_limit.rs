#[hookpoint::extension(guard)]
fn limit(cents: u32) -> Result<(), String> {
    if cents > 10_000 { Err("too much".into()) } else { Ok(()) }
}
