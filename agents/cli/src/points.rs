//! `hookpoint points` and `/points`.

use hookpoint::dynamic::Shape;
use hookpoint::{ExtensionInfo, Phase, Point, Tier};
use hookpoint_agent::{AgentContext, Command, CommandReply, Error, async_trait, register_command};
use serde_json::{Value, json};

use crate::terminal;

/// Prefixes `glob` with `hookpoint_agent::`, if it matches a point only with that prefix.
pub fn qualified(glob: &str) -> String {
    let longer = format!("hookpoint_agent::{glob}");
    let matches = |glob: &str| hookpoint::points().any(|point| point.matches(glob));
    if !matches(glob) && matches(&longer) { longer } else { glob.to_owned() }
}

pub fn list(glob: Option<&str>, json: bool) -> Result<(), Error> {
    let glob = qualified(glob.unwrap_or("*"));
    if json {
        let points = hookpoint::points().filter(|point| point.matches(&glob));
        return terminal::print_json(&Vec::from_iter(points.map(|point| row(&point))));
    }
    terminal::print(&describe(&glob)?)
}

fn describe(glob: &str) -> Result<String, Error> {
    let points = Vec::from_iter(hookpoint::points().filter(|point| point.matches(glob)));
    if points.is_empty() {
        return Err(Error::Config(format!("no point matches `{glob}`; try `*{}*`", glob.trim_matches('*'))));
    }
    Ok(Vec::from_iter(points.iter().map(paragraph)).join("\n"))
}

fn short_key(point: &Point) -> String {
    point.key().trim_start_matches("hookpoint_agent::").to_owned()
}

struct Points;

register_command!(Points);

#[async_trait]
impl Command for Points {
    fn name(&self) -> &str {
        "points"
    }

    fn description(&self) -> &str {
        "List the extension points, or describe some: /points GLOB"
    }

    async fn run(&self, _: &AgentContext, glob: &str) -> Result<CommandReply, Error> {
        if !glob.is_empty() {
            return describe(&qualified(glob)).map(CommandReply::Show);
        }
        let cells = |point: Point| [short_key(&point), point.extensions().count().to_string()];
        Ok(CommandReply::Show(terminal::table(["POINT", "EXTENSIONS"], hookpoint::points().map(cells))))
    }

    async fn choices(&self, _: &AgentContext) -> Vec<String> {
        hookpoint::points().map(|point| short_key(&point)).collect()
    }
}

fn paragraph(point: &Point) -> String {
    let doc = point.doc();
    let summary = doc.split("\n\n").next().unwrap_or_default().replace('\n', " ");
    let mut text = format!("{}\n  {}\n  {summary}\n", point.key(), point.signature());
    for extension in point.extensions() {
        let flags = [(extension.is_guard(), ", guard"), (extension.is_optional(), ", optional")];
        let flags = String::from_iter(flags.into_iter().filter_map(|(is_set, flag)| is_set.then_some(flag)));
        let flags = if extension.tier() == Tier::Linked { flags } else { format!("{flags}, {}", extension.file()) };
        text += &format!(
            "    {:5} {:3} {} ({}{flags})\n",
            extension.phase(),
            extension.order(),
            extension.name(),
            extension.tier()
        );
    }
    text
}

fn row(point: &Point) -> Value {
    json!({
        "key": point.key(),
        "signature": point.signature(),
        "doc": point.doc(),
        "arguments": Vec::from_iter(point.arguments()),
        "shapes": Value::from_iter(point.shapes().map(|shape| (shape.name(), shape_row(&shape)))),
        "can_fail": point.can_fail(),
        "extensions": Vec::from_iter(point.extensions().map(|extension| extension_row(&extension))),
    })
}

fn shape_row(shape: &Shape) -> Value {
    let phases = |can: fn(&Shape, Phase) -> bool| {
        Vec::from_iter(
            [Phase::Start, Phase::End].into_iter().filter(|&phase| can(shape, phase)).map(|it| it.to_string()),
        )
    };
    json!({ "schema": shape.schema(), "readable": phases(Shape::is_readable), "writable": phases(Shape::is_writable) })
}

fn extension_row(extension: &ExtensionInfo) -> Value {
    json!({
        "name": extension.name(),
        "phase": extension.phase().to_string(),
        "order": extension.order(),
        "tier": extension.tier().to_string(),
        "guard": extension.is_guard(),
        "optional": extension.is_optional(),
        "file": extension.file(),
    })
}
