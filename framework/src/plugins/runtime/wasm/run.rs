//! Running one call of an extension, which pauses for each host function and for each check of its time limit.

use std::mem;
use std::sync::{Arc, PoisonError};

use serde_json::{Value, json};
use wasmi::{TypedResumableCall, TypedResumableCallHostTrap, Val};

use super::Plugin;
use super::imports::{Exchange, Pause};
use super::instance::{Frames, Instance, cause_of};
use crate::plugins::NoticeKind;
use crate::plugins::functions::Outcome;
use crate::plugins::runtime::external::respelt;
use crate::plugins::runtime::wait::{Deadline, Wait};
use crate::plugins::runtime::{Callee, Failure};

/// About how many instructions run between two checks of the time limit.
const FUEL: u64 = 500_000;

pub struct Run {
    plugin: Arc<Plugin>,
    extension: usize,
    pub exchange: Exchange,
    wait: Wait,
    deadline: Deadline,
    suspended: Option<Suspended>,
}

/// A call that waits for a host function.
struct Suspended {
    invocation: TypedResumableCallHostTrap<()>,
    frames: Frames,
    generation: u64,
}

/// The name of a host function, and the JSON text of its argument.
pub type Request = (String, Vec<u8>);

impl Run {
    pub fn new(plugin: &Arc<Plugin>, callee: &Callee, exchange: Exchange, wait: Wait) -> Self {
        let (plugin, deadline) = (Arc::clone(plugin), Deadline::after(callee.limit));
        Self { plugin, extension: callee.id, exchange, wait, deadline, suspended: None }
    }

    /// Runs the module until the call is over or needs a host function.
    pub fn resume(&mut self, status: i32) -> Result<Option<Request>, Failure> {
        let plugin = Arc::clone(&self.plugin);
        let mut slot = match plugin.instance.try_lock() {
            Ok(slot) => slot,
            // The call that has the instance has a time limit of its own, and runs no host function meanwhile.
            Err(_) => self.deadline.pause_for(|| plugin.instance.lock().unwrap_or_else(PoisonError::into_inner)),
        };
        let outcome = self.take_instance(&mut slot).and_then(|mut instance| {
            mem::swap(&mut self.exchange, &mut instance.store.data_mut().exchange);
            let outcome = self.run_in(&mut instance, status);
            mem::swap(&mut self.exchange, &mut instance.store.data_mut().exchange);
            // Code that has stopped half way may have left its memory in any state.
            *slot = outcome.is_ok().then_some(instance);
            outcome
        });
        drop(slot);
        if !self.exchange.output.is_empty() {
            let lines = mem::take(&mut self.exchange.output);
            lines.iter().for_each(|line| plugin.host.notify(NoticeKind::Output, &plugin.name, line));
        }
        outcome
    }

    /// Answers each of the module's requests, until the call is over.
    pub async fn finish(&mut self, first: Request) -> Result<(), Failure> {
        let mut next = Some(first);
        while let Some((name, argument)) = next {
            let outcome = match serde_json::from_slice(&argument).map(respelt) {
                Ok(argument) => self.call_host(&name, argument).await?,
                Err(error) => Err(format!("the argument is not JSON: {error}")),
            };
            self.wait.slice(self.deadline)?;
            let status = i32::from(outcome.is_err());
            self.exchange.reply = Some(outcome.map_or_else(|error| error, |value| value.to_string()).into_bytes());
            next = self.resume(status)?;
        }
        Ok(())
    }

    async fn call_host(&mut self, name: &str, argument: Value) -> Result<Outcome, Failure> {
        let Plugin { host, name: plugin, .. } = &*self.plugin;
        // No host function has a dot in its name.
        Ok(match name {
            "hookpoint.settings" => Ok(host.options.settings.get(plugin).cloned().unwrap_or_else(|| json!({}))),
            "hookpoint.has_point" => Ok(argument.as_str().is_some_and(|point| host.has_point(point)).into()),
            _ => self.wait.function(name, argument, &mut self.deadline).await?,
        })
    }

    fn take_instance(&self, slot: &mut Option<Box<Instance>>) -> Result<Box<Instance>, Failure> {
        match &self.suspended {
            Some(Suspended { generation, .. }) => slot
                .take_if(|instance| instance.generation == *generation)
                .ok_or_else(|| "was stopped, as another of the plugin's calls broke".to_owned().into()),
            None => slot.take().map_or_else(|| self.plugin.instantiate().map_err(Failure::from), Ok),
        }
    }

    fn run_in(&mut self, instance: &mut Instance, status: i32) -> Result<Option<Request>, Failure> {
        let refuel = |instance: &mut Instance, fuel| instance.store.set_fuel(fuel).expect("fuel is on");
        // A call cannot pause while its first function is translated, so that gets fuel of its own.
        refuel(instance, FUEL + self.plugin.size);
        let mut progress = match self.suspended.take() {
            Some(Suspended { invocation, frames, .. }) => {
                instance.put_back(frames);
                invocation.resume(&mut instance.store, &[Val::I32(status)])
            }
            None => instance.functions[self.extension].call_resumable(&mut instance.store, ()),
        };
        loop {
            let pause = instance.store.data_mut().exchange.pause.take();
            match (progress, pause) {
                (_, Some(Pause::Broken(cause))) => return Err(cause.into()),
                (Ok(TypedResumableCall::Finished(())), _) => return Ok(None),
                (Ok(TypedResumableCall::OutOfFuel(invocation)), _) => {
                    self.wait.slice(self.deadline)?;
                    refuel(instance, FUEL.saturating_add(invocation.required_fuel()));
                    progress = invocation.resume(&mut instance.store);
                }
                (Ok(TypedResumableCall::HostTrap(invocation)), Some(Pause::Calls(name, argument))) => {
                    let (frames, generation) = (instance.set_aside(), instance.generation);
                    self.suspended = Some(Suspended { invocation, frames, generation });
                    return Ok(Some((name, argument)));
                }
                (Ok(TypedResumableCall::HostTrap(invocation)), None) => {
                    return Err(cause_of(invocation.host_error()).into());
                }
                (Err(trap), _) => return Err(cause_of(&trap).into()),
            }
        }
    }
}
