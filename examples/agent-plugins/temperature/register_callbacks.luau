-- A tool and a command in Luau, which needs nothing installed and runs in a sandbox.
local agent = require("@hookpoint_agent")

local function to_celsius(fahrenheit)
	return math.round((fahrenheit - 32) / 1.8 * 10) / 10
end

agent.register_tool({
	name = "to_celsius",
	description = "Converts a temperature from Fahrenheit to Celsius.",
	parameters = { fahrenheit = "number" },
	harmless = true,
}, function(arguments)
	return to_celsius(arguments.fahrenheit)
end)

agent.register_command({ name = "degrees", description = "Convert Fahrenheit to Celsius" }, function(line)
	local fahrenheit = tonumber(line) or hookpoint.fail("write /degrees and a number")
	return `{to_celsius(fahrenheit)} °C`
end)
