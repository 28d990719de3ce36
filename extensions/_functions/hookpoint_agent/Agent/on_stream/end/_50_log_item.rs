//! Streams a turn into one log item.

use hookpoint_agent::{Agent, Event, StreamEvent};

use crate::items::Streaming;

#[hookpoint::extension]
fn log_item(this: &mut Agent, event: &StreamEvent) {
    if this.turn_state_mut::<Streaming>().is_silent {
        return;
    }
    let (id, mut text) =
        this.turn_state_mut::<Streaming>().item.take().unwrap_or_else(|| (this.new_item(), String::new()));
    match event {
        StreamEvent::Text(delta) => {
            text.push_str(delta);
            this.log(&mut Event::text(id, delta));
        }
        StreamEvent::Reasoning(delta) => this.log(&mut Event::reasoning(id, delta)),
        _ => {}
    }
    this.turn_state_mut::<Streaming>().item = Some((id, text));
}
