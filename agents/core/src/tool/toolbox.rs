//! Sets of tools, and their registration at link time.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use async_trait::async_trait;
use schemars::generate::SchemaSettings;
use serde_json::Value;

use super::{Access, DynTool, Tool, ToolContext};
use crate::types::{Error, Selection, ToolSpec};

/// Adds a [`Tool`] to [`Toolbox::linked`], in any binary that names the tool's crate.
#[macro_export]
macro_rules! register_tool {
    ($tool:ty) => {
        const _: () = {
            #[$crate::__private::linkme::distributed_slice($crate::__private::LINKED_TOOLS)]
            #[linkme(crate = $crate::__private::linkme)]
            static TOOL: $crate::__private::MakeTool = $crate::__private::erase::<$tool>;
        };
    };
}

/// Creates a tool.
pub type MakeTool = fn() -> Arc<dyn DynTool>;

/// The tools that `register_tool!` adds.
#[linkme::distributed_slice]
pub static LINKED_TOOLS: [MakeTool];

/// The tools of an agent, sorted by name so that prompts don't depend on link order.
#[derive(Clone, Default)]
pub struct Toolbox {
    tools: BTreeMap<String, Arc<dyn DynTool>>,
}

impl Toolbox {
    /// Adds a tool. Fails if its name is taken.
    pub fn add(&mut self, tool: Arc<dyn DynTool>) -> Result<(), Error> {
        match self.tools.entry(tool.spec().name.clone()) {
            Entry::Vacant(slot) => {
                slot.insert(tool);
                Ok(())
            }
            Entry::Occupied(taken) => Err(Error::Config(format!("two tools are named `{}`", taken.key()))),
        }
    }

    /// Removes the tool called `name`, if there is one.
    pub fn remove(&mut self, name: &str) {
        self.tools.remove(name);
    }

    pub(crate) fn selected(&self, selection: &Selection) -> Self {
        let mut selected = self.clone();
        // An agent that can start a command in the background must be able to read and stop it.
        selected
            .tools
            .retain(|name, _| selection.allows(name) || (name == "background_command" && selection.allows("shell")));
        selected
    }

    /// Finds a tool by name. The error lists the available tools, for the model to read.
    pub fn get(&self, name: &str) -> Result<&dyn DynTool, Error> {
        self.tools.get(name).map(Arc::as_ref).ok_or_else(|| {
            let known = Vec::from_iter(self.tools.keys().map(String::as_str)).join(", ");
            Error::Tool(format!("there is no tool `{name}`; the tools are: {known}"))
        })
    }

    /// The tools as the model sees them.
    pub fn specs(&self) -> impl Iterator<Item = &ToolSpec> {
        self.tools.values().map(|tool| tool.spec())
    }
}

impl fmt::Debug for Toolbox {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.tools.keys()).finish()
    }
}

/// Turns the type of a [`Tool`] into a value.
pub fn erase<T: Tool>() -> Arc<dyn DynTool> {
    // Not every provider follows references or accepts `$schema`.
    let settings = SchemaSettings::draft07().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    schema.remove("title");
    // Some providers want `properties` even if there are none.
    schema.ensure_object().entry("properties").or_insert_with(|| Value::Object(Default::default()));
    let description = schema.remove("description").unwrap_or_default();
    let spec = ToolSpec {
        name: T::NAME.to_owned(),
        description: description.as_str().unwrap_or_default().to_owned(),
        parameters: schema.to_value(),
    };
    Arc::new(Erased::<T> { spec, tool: PhantomData })
}

struct Erased<T> {
    spec: ToolSpec,
    tool: PhantomData<fn() -> T>,
}

#[async_trait]
impl<T: Tool> DynTool for Erased<T> {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    fn accesses(&self, arguments: &Value, context: &ToolContext) -> Result<Vec<Access>, Error> {
        Ok(parse::<T>(arguments)?.accesses(context))
    }

    async fn preview(&self, arguments: &Value, context: &ToolContext) -> Result<Option<String>, Error> {
        parse::<T>(arguments)?.preview(context).await
    }

    async fn call(&self, arguments: Value, context: &ToolContext) -> Result<String, Error> {
        parse::<T>(&arguments)?.run(context).await
    }
}

pub(crate) fn parse<T: Tool>(arguments: &Value) -> Result<T, Error> {
    serde_path_to_error::deserialize(arguments).map_err(|error| {
        let place = if error.path().iter().len() == 0 { String::new() } else { format!("`{}`: ", error.path()) };
        Error::Tool(format!("wrong arguments for `{}`: {place}{}", T::NAME, error.inner()))
    })
}
