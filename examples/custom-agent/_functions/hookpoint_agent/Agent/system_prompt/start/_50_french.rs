#[hookpoint::extension]
fn french(sections: &mut Vec<String>) {
    sections.push("Answer in French.".into());
}
