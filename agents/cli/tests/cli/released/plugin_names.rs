//! The names that plugins import, in Python and in Luau.

use std::fs;

use super::lists::hold;
use crate::support::{Run, Sandbox};

const PYTHON: &str = r#"
import inspect
import hookpoint, hookpoint.testing, hookpoint_agent

@hookpoint_agent.register_command
def python():
    lines = []
    for module in hookpoint, hookpoint.testing, hookpoint_agent:
        for name in module.__all__:
            lines.append(f"python {module.__name__}.{name}")
            if inspect.isfunction(item := getattr(module, name)):
                named = [it for it in inspect.signature(item).parameters.values() if it.kind != it.POSITIONAL_ONLY]
                lines += [f"python {module.__name__}.{name} takes {it.name}" for it in named]
    return "\n".join(lines)
"#;

const LUAU: &str = r#"
local agent = require("@hookpoint_agent")

agent.register_command({ name = "luau" }, function()
	local lines = {}
	for prefix, names in { ["luau hookpoint."] = hookpoint, ["luau @hookpoint_agent."] = agent, ["host function "] = hookpoint.host } do
		for name in names do
			-- `adapters` is for the framework to read, not for plugins.
			if name ~= "adapters" then
				table.insert(lines, prefix .. name)
			end
		end
	end
	return table.concat(lines, "\n")
end)
"#;

#[test]
fn modules_host_functions_and_the_types_of_the_sdk() {
    let sandbox = Sandbox::new();
    sandbox.write("../home/.hookpoint/plugins/a/register_callbacks.py", PYTHON);
    sandbox.write("../home/.hookpoint/plugins/b/register_callbacks.luau", LUAU);
    let output = |arguments: &[&str]| {
        Run::of(sandbox.command().env("PATH", std::env::var_os("PATH").unwrap()).args(arguments)).answer()
    };
    let listed = output(&["-p", "/python"]) + &output(&["-p", "/luau"]);
    let mut lines = Vec::from_iter(listed.lines().map(str::to_owned));

    output(&["plugins", "sdk", "sdk"]);
    for module in ["shapes", "points"] {
        let source = fs::read_to_string(sandbox.working_dir().join(format!("sdk/hookpoint/{module}.pyi"))).unwrap();
        let names = source.lines().filter_map(|line| match line.strip_prefix("class ") {
            Some(class) => class.split(['(', ':']).next(),
            None => line.split_once(": _x.TypeAlias").map(|(alias, _)| alias),
        });
        let public = names.filter(|name| name.starts_with(char::is_uppercase));
        lines.extend(public.map(|name| format!("python hookpoint.{module}.{name}")));
    }
    hold("plugins.txt", lines);
}
