//! Tasks as tables and as JSON.

use std::iter::successors;

use hookpoint_agent::{Error, RunOutcome, Schedule, Task, TaskRun};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::{Value, json};

use crate::terminal;
use crate::terminal::line::counted;

pub fn row(task: &Task) -> Value {
    let Task { id, spec, state, next_run, last_run, last_result, .. } = task;
    let mut row = json!(spec);
    for (field, value) in [
        ("id", json!(id)),
        ("state", json!(state)),
        ("next_run", json!(next_run)),
        ("last_run", json!(last_run)),
        ("last_result", json!(last_result)),
    ] {
        row[field] = value;
    }
    row
}

pub fn print_tasks(tasks: &[Task], json: bool) -> Result<(), Error> {
    if json {
        return terminal::print_json(&Vec::from_iter(tasks.iter().map(row)));
    }
    terminal::print(&table(tasks))
}

/// Also shows the next runs, by which the user can tell whether the schedule means what they meant.
pub fn print_new_task(task: Task, json: bool) -> Result<(), Error> {
    let schedule = &task.spec.schedule;
    let next_runs = Vec::from_iter(successors(task.next_run, |run| schedule.next_after(*run).ok()?).take(3));
    if json {
        let mut row = row(&task);
        row["next_runs"] = json!(next_runs);
        return terminal::print_json(&[row]);
    }
    let zone = if let Schedule::Cron { zone, .. } = schedule { TimeZone::get(zone).ok() } else { None };
    let zone = zone.unwrap_or_else(TimeZone::system);
    let line =
        |run: &Timestamp| format!("  {}\n", run.to_zoned_datetime(zone.clone()).strftime("%a %Y-%m-%d %H:%M:%S %Z"));
    let runs = String::from_iter(next_runs.iter().map(line));
    let heading = if runs.is_empty() { "" } else { "\n\nNext runs:\n" };
    terminal::print(&format!("{}{heading}{runs}", table(&[task]).trim_end()))
}

pub fn table(tasks: &[Task]) -> String {
    if tasks.is_empty() {
        return "No tasks. Add one with `hookpoint task add NAME --prompt TEXT`.".to_owned();
    }
    let cells = |task: &Task| {
        let result = excerpt(task.last_result.as_deref().unwrap_or("-"), 40);
        [
            task.spec.name.clone(),
            task.state.to_string(),
            task.spec.schedule.to_string(),
            local(task.next_run),
            local(task.last_run),
            result,
        ]
    };
    terminal::table(["NAME", "STATE", "SCHEDULE", "NEXT RUN", "LAST RUN", "LAST RESULT"], tasks.iter().map(cells))
}

pub fn print_task(task: &Task, runs: &[TaskRun], json: bool) -> Result<(), Error> {
    if json {
        let mut row = row(task);
        row["runs"] = json!(runs);
        return terminal::print_json(&row);
    }
    terminal::print(&describe(task, runs))
}

pub fn describe(task: &Task, runs: &[TaskRun]) -> String {
    let spec = &task.spec;
    let rules = [("allow", &spec.allow), ("deny", &spec.deny)]
        .into_iter()
        .flat_map(|(kind, rules)| rules.iter().map(move |rule| format!("--{kind} '{rule}'")));
    let flags = Vec::from_iter(spec.yes.then(|| "--yes".to_owned()).into_iter().chain(rules));
    let about = format!(
        "{} ({})\nschedule  {}\nnext run  {}\nfolder    {}\nsession   {}\nagent     {}\nmodel     {}\napproval  {}\ntimeout   {}\nprompt    {}\n\n",
        spec.name,
        task.state,
        spec.schedule,
        local(task.next_run),
        spec.working_dir.display(),
        if spec.fresh { "a new one for each run" } else { &spec.session },
        spec.agent.as_deref().unwrap_or("that of the session"),
        spec.model.as_deref().unwrap_or("that of the agent or the settings"),
        if flags.is_empty() { "none".to_owned() } else { flags.join(" ") },
        spec.timeout_seconds.map_or("none".to_owned(), |seconds| format!("{seconds} s")),
        spec.prompt,
    );
    let cells = |run: &TaskRun| {
        let took = run
            .finished
            .map_or("-".to_owned(), |finished| format!("{:.1} s", finished.duration_since(run.started).as_secs_f64()));
        let usage = run.outcome.as_ref().map(|outcome| outcome.usage).unwrap_or_default();
        [
            local(Some(run.started)),
            took,
            format!("{} + {}", usage.input_tokens, usage.output_tokens),
            run.outcome.as_ref().map_or("running".to_owned(), summary),
        ]
    };
    about + &terminal::table(["STARTED", "TOOK", "TOKENS", "OUTCOME"], runs.iter().take(20).map(cells))
}

pub fn summary(outcome: &RunOutcome) -> String {
    let refused = match &outcome.refused[..] {
        [] => String::new(),
        all @ [first, ..] => format!(" with {} refused ({})", counted(all.len(), "call"), excerpt(first, 60)),
    };
    format!("{}{refused}: {}", if outcome.succeeded { "answered" } else { "failed" }, excerpt(&outcome.text, 100))
}

fn excerpt(text: &str, width: usize) -> String {
    let line = Vec::from_iter(text.split_whitespace().take(width)).join(" ");
    if line.chars().count() > width { format!("{line:.*}…", width - 1) } else { line }
}

fn local(time: Option<Timestamp>) -> String {
    time.map_or("-".to_owned(), |time| {
        time.to_zoned_datetime(TimeZone::system()).strftime("%Y-%m-%d %H:%M %Z").to_string()
    })
}
