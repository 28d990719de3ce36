//! `task add` and `task import`.

use hookpoint_agent::{Error, Secrets, Session, Store, TaskSpec, ToolContext};
use hookpoint_cli::{process, task};
use temporalio_client::Url;

use super::{PROGRAM, status};
use crate::Invocation;
use crate::args::AddArgs;

pub async fn add(args: &AddArgs, invocation: &Invocation) -> Result<(), Error> {
    let spec = spec(args, invocation)?;
    check(&spec, &invocation.secrets)?;
    let (server, name) = (invocation.profile.connect().await?, &args.task.name);
    let added = server.add(spec, &invocation.queue, false).await?;
    let added = added.ok_or_else(|| Error::Config(format!("there already is a task `{name}`")))?;
    server.await_listing(name).await;
    task::print_new_task(status(&server, &added).await?, invocation.json)
}

fn spec(args: &AddArgs, invocation: &Invocation) -> Result<TaskSpec, Error> {
    let context = |folder| ToolContext::new(folder).map(|context| context.with_user_dir(&invocation.user_dir));
    if args.folder.is_relative() {
        return args.task.spec(&args.tools, args.agent.as_deref(), &context(&*args.folder)?);
    }
    // The folder, and an agent that it defines, may exist only on the workers.
    let mut spec = args.task.spec(&args.tools, None, &context(".".as_ref())?)?;
    (spec.working_dir, spec.agent) = (args.folder.clone(), args.agent.clone());
    Ok(spec)
}

/// Copies each local task that can be copied. A name that Temporal already has is skipped, so importing twice is safe.
pub async fn import(invocation: &Invocation) -> Result<(), Error> {
    let local = Store::open_existing(&invocation.user_dir)?.map(|store| store.tasks()).transpose()?.unwrap_or_default();
    let server = invocation.profile.connect().await?;
    let (mut copied, mut refused) = (Vec::new(), Vec::new());
    for task in local {
        let name = task.spec.name.clone();
        let added = match check(&task.spec, &invocation.secrets) {
            Ok(()) => server.add(task.spec, &invocation.queue, true).await,
            Err(error) => Err(error),
        };
        match added {
            Ok(Some(added)) => copied.push(status(&server, &added).await?),
            Ok(None) => {
                process::print_aside(&format!("warning: Temporal already has a task `{name}`; it stays as it is"))
            }
            Err(Error::Config(cause)) => refused.push(format!("`{name}` was not copied: {cause}")),
            Err(error) => return Err(error),
        }
    }
    if let Some(last) = copied.last() {
        server.await_listing(&last.task.spec.name).await;
    }
    if copied.is_empty() && !invocation.json {
        process::print_aside("There was no task to copy.");
    } else {
        task::print_tasks(&copied, PROGRAM, invocation.json)?;
    }
    if refused.is_empty() { Ok(()) } else { Err(Error::Config(refused.join("; "))) }
}

/// Refuses any task that the embedded scheduler would refuse.
/// Also refuses a task that holds an API key, since everyone who can read the namespace would see the key.
fn check(spec: &TaskSpec, secrets: &Secrets) -> Result<(), Error> {
    spec.check()?;
    if !spec.session.is_empty() {
        Session::check_name(&spec.session)?;
    }
    let json = serde_json::to_value(spec).map_err(|error| Error::Config(format!("cannot store the task: {error}")))?;
    let mut masked = json.clone();
    secrets.mask_json(&mut masked);
    if masked != json {
        return Err(Error::Config("the task holds an API key, and no key may go into Temporal".to_owned()));
    }
    let url = spec.base_url.as_deref().and_then(|text| Url::parse(text).ok());
    if url.is_some_and(|url| !url.username().is_empty() || url.password().is_some() || url.query().is_some()) {
        let advice = "put that address in an alias in the workers' models.json";
        return Err(Error::Config(format!(
            "--base-url has a user, a password or a query, which may be a key; {advice}"
        )));
    }
    Ok(())
}
