//! The tables, and their versions.

use rusqlite::Connection;
use rusqlite_migration::{M, Migrations};

use super::error::StoreError;

/// "Hkpt" in ASCII, which distinguishes our database from another program's.
const APPLICATION_ID: i32 = 0x486b_7074;

/// The migration steps. A store's version is the number of steps applied to it. Add a step; never edit one. A change to
/// the JSON of a message that older releases can't read needs a step too.
const STEPS: &[M<'_>] = &[M::up(SESSIONS), M::up(TASKS), M::up(NEW_FIELDS)];

/// Version 3 changes no table. It keeps out older releases, which would drop the images of messages and run tasks
/// without their deny rules.
const NEW_FIELDS: &str = "";

const SESSIONS: &str = "PRAGMA application_id = 0x486b7074;
    CREATE TABLE sessions (
        id TEXT PRIMARY KEY,
        name TEXT NOT NULL UNIQUE,
        working_dir TEXT NOT NULL,
        created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ'))
    ) STRICT;
    CREATE INDEX sessions_by_working_dir ON sessions (working_dir);
    CREATE TABLE messages (
        id INTEGER PRIMARY KEY,
        session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
        saved_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
        replaces INTEGER,
        message TEXT NOT NULL
    ) STRICT;
    CREATE INDEX messages_by_session ON messages (session_id);
    CREATE TABLE session_state (
        session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
        key TEXT NOT NULL,
        value TEXT NOT NULL,
        PRIMARY KEY (session_id, key)
    ) STRICT;";

const TASKS: &str = "CREATE TABLE tasks (
        id TEXT PRIMARY KEY,
        name TEXT NOT NULL UNIQUE,
        revision INTEGER NOT NULL,
        due_ms INTEGER,
        task TEXT NOT NULL
    ) STRICT;
    CREATE INDEX tasks_by_due ON tasks (due_ms) WHERE due_ms IS NOT NULL;
    CREATE TABLE task_runs (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        task_id TEXT NOT NULL REFERENCES tasks ON DELETE CASCADE,
        owner TEXT,
        run TEXT NOT NULL
    ) STRICT;
    CREATE INDEX task_runs_by_task ON task_runs (task_id);
    CREATE INDEX task_runs_by_owner ON task_runs (owner) WHERE owner IS NOT NULL;";

/// Refuses a database that this release must not write to.
pub fn check(connection: &Connection) -> Result<(), StoreError> {
    let number = |query| connection.query_row(query, [], |row| row.get::<_, i32>(0));
    let (version, known) = (number("PRAGMA user_version")?, STEPS.len());
    if usize::try_from(version).is_ok_and(|version| version > known) {
        return Err(StoreError::Unusable(format!(
            "a newer release wrote it: its version is {version}, and this release reads up to {known}"
        )));
    }
    let is_ours = match version {
        0 => number("SELECT count(*) FROM sqlite_schema")? == 0,
        _ => number("PRAGMA application_id")? == APPLICATION_ID,
    };
    if is_ours { Ok(()) } else { Err(StoreError::Unusable("it is another program's database".to_owned())) }
}

/// Applies the missing steps, all or none. It reads the version before its transaction begins, so only one process at a
/// time may call it.
pub fn migrate(connection: &mut Connection) -> Result<(), StoreError> {
    Migrations::from_slice(STEPS).to_latest(connection).map_err(|error| match error {
        // Use the inner error, since the migration's own message would quote the whole step.
        rusqlite_migration::Error::RusqliteError { err, .. } => err.into(),
        other => StoreError::Unusable(other.to_string()),
    })
}
