//! `Store` and `Session`, as an extension or another host uses them.

use std::path::Path;

use hookpoint_agent::{Message, Session, Store, Turn};
use serde_json::json;
use tempfile::TempDir;

fn open(folder: &TempDir) -> Session {
    Store::open(folder.path()).unwrap().session("a", Path::new("/project")).unwrap()
}

fn note(text: impl ToString) -> Message {
    Message::note(text.to_string())
}

#[test]
fn a_session_comes_back_whole() {
    let folder = TempDir::new().unwrap();
    let mut turn = Turn::default();
    turn.opaque = vec![json!({ "signature": "c2ln\0+/=", "nested": [null, u64::MAX, 0.5] })];
    let messages = [Message::Assistant(turn.clone()), Message::Rejected(turn)];

    let mut session = open(&folder);
    messages.iter().for_each(|message| session.append(message.clone()).unwrap());
    session.set_state("count", &1).unwrap();
    session.set_state("count", &2).unwrap();
    let id = session.id().to_owned();
    drop(session);

    let session = open(&folder);
    assert_eq!((session.id(), session.name(), session.history()), (&*id, Some("a"), &messages[..]));
    assert_eq!((session.state("count"), session.state::<u8>("other")), (Ok(Some(2)), Ok(None)));
}

#[test]
fn compaction_is_resumed_and_loses_nothing_from_the_export() {
    let folder = TempDir::new().unwrap();
    let mut random = fastrand::Rng::with_seed(4);
    let (mut session, mut expected) = (open(&folder), Session::in_memory());
    for step in 0..200 {
        let count = (random.u8(..5) == 0).then(|| random.usize(..8));
        for session in [&mut session, &mut expected] {
            match count {
                Some(count) => session.compact(count, note(step)).unwrap(),
                None => session.append(note(step)).unwrap(),
            }
        }
        if step % 10 == 9 {
            drop(session);
            session = open(&folder);
        }
        assert_eq!(session.history(), expected.history());
    }
    let export = Store::open(folder.path()).unwrap().export_session("a").unwrap().unwrap();
    assert!(session.history().len() < 200 && export.messages.iter().any(|saved| saved.replaces.is_some()));
    assert!(export.messages.into_iter().map(|saved| saved.message).eq((0..200).map(note)));
}

#[test]
fn what_could_not_be_read_back_is_not_saved() {
    let folder = TempDir::new().unwrap();
    let mut turn = Turn::default();
    turn.opaque = vec![(0..127).fold(json!(0), |inner, _| json!([inner]))];

    let mut session = open(&folder);
    assert!(session.set_state("deep", &turn).is_err());
    assert!(session.append(Message::Assistant(turn)).is_err());
    session.append(note("fine")).unwrap();
    assert_eq!(session.history(), [note("fine")]);
    drop(session);
    assert_eq!(open(&folder).history(), [note("fine")]);
}

#[test]
fn appending_writes_no_more_after_a_thousand_turns() {
    let folder = TempDir::new().unwrap();
    // Each opening begins with an empty log, whose length is then all that was written.
    let written_by = |count| {
        let mut session = open(&folder);
        (0..count).for_each(|_| session.append(note("x".repeat(200))).unwrap());
        folder.path().join("hookpoint.db-wal").metadata().unwrap().len()
    };
    written_by(1);
    let early = written_by(100);
    written_by(2000);
    let late = written_by(100);
    assert!(late < early + early / 4, "{early} bytes at first, and {late} later");
}
