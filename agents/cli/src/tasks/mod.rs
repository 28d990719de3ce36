//! `hookpoint task` and `hookpoint scheduler`.

mod command;
mod display;
mod runner;
mod tool;

use std::env;

use hookpoint::extension_fn;
use hookpoint_agent::{Error, Roster, RunOutcome, Schedule, Scheduler, Store, Task, TaskSpec, ToolContext};
use hookpoint_extensions::__private::check_rule;
use jiff::Timestamp;
use runner::ProcessRunner;
pub use runner::{mark_session, receive_prompt};

use crate::args::{Named, NewTask, TaskCommand};
use crate::setup::Setup;
use crate::{plugins, stop, terminal};

pub async fn run(command: &TaskCommand, setup: &Setup<'_>) -> Result<(), Error> {
    let (json, now) = (setup.args.json, Timestamp::now());
    let existing = || -> Result<_, Error> {
        let store = Store::open_existing(&setup.user_dir)?;
        // Otherwise a run that died would show as running until a scheduler looks.
        store.as_ref().map(|store| store.fail_dead_runs(now)).transpose()?;
        Ok(store)
    };
    let find = |Named { name }: &Named| -> Result<_, Error> {
        let store = existing()?.ok_or_else(|| unknown(name))?;
        Ok((store.task_named(name)?.ok_or_else(|| unknown(name))?, store))
    };
    let change = |named, change: &dyn Fn(&mut Task) -> Result<(), Error>| loop {
        let (mut task, store) = find(named)?;
        change(&mut task)?;
        if store.update_task(&task)? {
            return display::print_tasks(&[task], json);
        }
    };

    match command {
        TaskCommand::Add(new) => {
            let spec = spec(new, setup, now)?;
            display::print_new_task(Store::open(&setup.user_dir)?.add_task(spec, now)?, json)
        }
        TaskCommand::List => {
            display::print_tasks(&existing()?.map(|store| store.tasks()).transpose()?.unwrap_or_default(), json)
        }
        TaskCommand::Show(named) => {
            find(named).and_then(|(task, store)| display::print_task(&task, &store.task_runs(&task)?, json))
        }
        TaskCommand::Enable(named) => change(named, &|task| task.enable(now)),
        TaskCommand::Disable(named) => change(named, &|task| {
            task.disable();
            Ok(())
        }),
        TaskCommand::Remove(named) => {
            find(named)?.1.remove_task(&named.name).and_then(|_| terminal::print(&format!("Removed `{}`.", named.name)))
        }
        TaskCommand::Run(named) => {
            let (_, store) = find(named)?;
            let _plugins = plugins::load_users_only(&setup.user_dir)?;
            let runner = ProcessRunner::new(&setup.user_dir, &setup.args.set);
            match Scheduler::new(store, runner)?.run_now(&named.name, stop::requested()).await? {
                outcome if outcome.succeeded && json => terminal::print_json(&outcome),
                outcome if outcome.succeeded => {
                    outcome
                        .refused
                        .iter()
                        .for_each(|call| terminal::print_aside(&format!("warning: a call was refused: {call}")));
                    terminal::print(&outcome.text)
                }
                outcome if outcome.text == Error::Cancelled.to_string() => Err(Error::Cancelled),
                outcome => Err(Error::Tool(outcome.text)),
            }
        }
    }
}

fn spec(new: &NewTask, setup: &Setup<'_>, now: Timestamp) -> Result<TaskSpec, Error> {
    let (args, mut spec) = (setup.args, TaskSpec::default());
    if !args.set.is_empty() {
        return Err(Error::Config("a task keeps no --set: use settings.toml, or give it to the scheduler".to_owned()));
    }
    spec.schedule = Schedule::parse(new.cron.as_deref(), &new.at, new.tz.as_deref(), now)?;
    (spec.name, spec.prompt, spec.yes) = (new.name.clone(), new.prompt.clone(), args.tools.yes);
    (spec.allow, spec.deny, spec.timeout_seconds, spec.fresh) =
        (args.tools.allow.clone(), args.tools.deny.clone(), new.timeout, new.fresh);
    spec.working_dir =
        env::current_dir().map_err(|error| Error::Config(format!("cannot find the working directory: {error}")))?;
    let context = ToolContext::new(&spec.working_dir)?.with_user_dir(&setup.user_dir);
    spec.allow.iter().chain(&spec.deny).try_for_each(|rule| check_rule(rule, &context))?;
    if let Some(name) = &args.agent {
        spec.agent = Some(Roster::load(&context).get(name)?.name.clone());
    }
    // Each may also stand before `task`.
    spec.model = new.model.clone().or_else(|| args.model.model.clone());
    spec.base_url = new.base_url.clone().or_else(|| args.model.base_url.clone());
    spec.session = new.session.clone().or_else(|| args.session.session.clone()).unwrap_or_default();
    Ok(spec)
}

fn unknown(name: &str) -> Error {
    Error::Config(format!("there is no task `{name}`; see `hookpoint task list`"))
}

pub async fn schedule(setup: &Setup<'_>, once: bool) -> Result<(), Error> {
    setup.refuse_faults()?;
    let _plugins = plugins::load_users_only(&setup.user_dir)?;
    let _log =
        extension_fn!(end = Scheduler::finish, name = "print", order = 90, |task: &Task, outcome: &RunOutcome| {
            terminal::print_aside(&format!("{:.0} {} {}", Timestamp::now(), task.spec.name, display::summary(outcome)));
        })
        .register();

    let scheduler =
        Scheduler::new(Store::open(&setup.user_dir)?, ProcessRunner::new(&setup.user_dir, &setup.args.set))?;
    if once { scheduler.serve_once(stop::requested()).await } else { scheduler.serve(stop::requested()).await }
}
