#[hookpoint::extension(guard)]
fn weight_limit(grams: u32) -> Result<(), String> {
    if grams > 30_000 { Err("a parcel may weigh 30 kg at most".into()) } else { Ok(()) }
}
