//! Streams a turn into one log item.

use hookpoint_agent::{Agent, Event, StreamEvent};

use crate::items::Streaming;

#[hookpoint::extension]
fn log_item(this: &mut Agent, event: &StreamEvent) {
    if this.turn_state::<Streaming>().is_silent {
        return;
    }
    let (id, mut text) = this.turn_state::<Streaming>().item.take().unwrap_or_else(|| (this.new_item(), String::new()));
    match event {
        StreamEvent::Text(delta) => {
            text.push_str(delta);
            this.log(&mut Event::Text { id, delta: delta.clone() });
        }
        StreamEvent::Reasoning(delta) => this.log(&mut Event::Reasoning { id, delta: delta.clone() }),
        _ => {}
    }
    this.turn_state::<Streaming>().item = Some((id, text));
}
