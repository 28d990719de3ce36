use hookpoint::Next;

#[hookpoint::extension]
fn wrap(next: Next<'_, u32>) -> u32 {
    next.run()
}
