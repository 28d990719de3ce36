//! `hookpoint task` and `hookpoint scheduler`.

mod command;
pub mod display;
pub mod options;
pub mod runner;
mod tool;

use hookpoint::extension_fn;
use hookpoint_agent::{Error, RunOutcome, Scheduler, Store, Task, TaskSpec, ToolContext};
use jiff::Timestamp;
use options::{Named, NewTask};
use runner::ProcessRunner;
pub use runner::{mark_session, receive_prompt};

use crate::args::TaskCommand;
use crate::setup::Setup;
use crate::{plugins, stop};

const PROGRAM: &str = "hookpoint";

pub async fn run(command: &TaskCommand, setup: &Setup<'_>) -> Result<(), Error> {
    let (json, now) = (setup.args.json, Timestamp::now());
    let existing = || -> Result<_, Error> {
        let store = Store::open_existing(&setup.user_dir)?;
        // Otherwise a run whose process died would show as running until a scheduler noticed.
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
            return display::print_tasks(&[task.into()], PROGRAM, json);
        }
    };

    match command {
        TaskCommand::Add(new) => {
            let spec = spec(new, setup)?;
            display::print_new_task(Store::open(&setup.user_dir)?.add_task(spec, now)?.into(), json)
        }
        TaskCommand::List => {
            let tasks = existing()?.map(|store| store.tasks()).transpose()?.unwrap_or_default();
            display::print_tasks(&display::shown(tasks), PROGRAM, json)
        }
        TaskCommand::Show(named) => {
            let (task, store) = find(named)?;
            let runs = display::shown(store.task_runs(&task)?);
            display::print_task(&task.into(), &runs, json)
        }
        TaskCommand::Enable(named) => change(named, &|task| task.enable(now)),
        TaskCommand::Disable(named) => change(named, &|task| {
            task.disable();
            Ok(())
        }),
        TaskCommand::Remove(named) => find(named)?
            .1
            .remove_task(&named.name)
            .and_then(|_| crate::terminal::print(&format!("Removed `{}`.", named.name))),
        TaskCommand::Run(named) => {
            let (_, store) = find(named)?;
            let _plugins = plugins::load_users_only(&setup.user_dir)?;
            let runner = ProcessRunner::new(&setup.user_dir, &setup.args.set);
            display::print_outcome(Scheduler::new(store, runner)?.run_now(&named.name, stop::requested()).await?, json)
        }
    }
}

fn spec(new: &NewTask, setup: &Setup<'_>) -> Result<TaskSpec, Error> {
    let args = setup.args;
    if !args.set.is_empty() {
        return Err(Error::Config("a task keeps no --set: use settings.toml, or give it to the scheduler".to_owned()));
    }
    let context = ToolContext::new(".")?.with_user_dir(&setup.user_dir);
    let mut spec = new.spec(&args.tools, args.agent.as_deref(), &context)?;
    // These flags may also be given before `task` on the command line.
    spec.model = spec.model.or_else(|| args.model.model.clone());
    spec.base_url = spec.base_url.or_else(|| args.model.base_url.clone());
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
            display::log_run(&task.spec.name, outcome);
        })
        .register();

    let scheduler =
        Scheduler::new(Store::open(&setup.user_dir)?, ProcessRunner::new(&setup.user_dir, &setup.args.set))?;
    if once { scheduler.serve_once(stop::requested()).await } else { scheduler.serve(stop::requested()).await }
}
