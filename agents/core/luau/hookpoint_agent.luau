-- What a plugin requires, as @hookpoint_agent, to give the Hookpoint agent a tool or a command, to steer it,
-- and to ask its user.

local agent = {}

local function is_table_of(key_type)
	return function(value)
		if type(value) ~= "table" then
			return false
		end
		local first = next(value)
		return first == nil or type(first) == key_type
	end
end

local FITS = {
	string = function(value)
		return type(value) == "string"
	end,
	boolean = function(value)
		return type(value) == "boolean"
	end,
	number = function(value)
		return type(value) == "number" or typeof(value) == "BigInteger"
	end,
	integer = function(value)
		return type(value) == "number" and value % 1 == 0 or typeof(value) == "BigInteger"
	end,
	array = is_table_of("number"),
	object = is_table_of("string"),
}

local function check_flag(option, value)
	if value ~= nil and type(value) ~= "boolean" then
		error(`\`{option}\` is true or false, not a {typeof(value)}`)
	end
end

local function check_options(options, run, known)
	if type(options) ~= "table" or type(run) ~= "function" then
		error("give a table of options, and then a function")
	end
	for option in options do
		if not table.find(known, option) then
			error(`there is no option \`{option}\`; there are {table.concat(known, ", ")}`)
		end
	end
	-- What every provider accepts, and what can follow a slash.
	if type(options.name) ~= "string" or #options.name > 64 or not string.match(options.name, "^[%a_][%w_-]*$") then
		error(`\`{options.name}\` will not do as a name: use up to 64 letters, digits, - and _`)
	end
end

-- What a parameter's table may hold: `optional`, and the keywords of JSON Schema that describe one value.
local KEYWORDS = string.split(
	"type optional description title default examples enum const format pattern minimum maximum exclusiveMinimum "
		.. "exclusiveMaximum multipleOf minLength maxLength items minItems maxItems uniqueItems properties required "
		.. "additionalProperties",
	" "
)

local function schema_of(parameters)
	local properties, required = hookpoint.object(), {}
	for name, written in parameters do
		local property = if type(written) == "table" then table.clone(written) else { type = written }
		if type(name) ~= "string" or not FITS[property.type] then
			error(`the parameter \`{name}\` needs a name and a type: string, integer, number, boolean, array or object`)
		end
		for keyword in property do
			if not table.find(KEYWORDS, keyword) then
				error(`the parameter \`{name}\` cannot have \`{keyword}\`; it can have {table.concat(KEYWORDS, ", ")}`)
			end
		end
		check_flag("optional", property.optional)
		if not property.optional then
			table.insert(required, name)
		end
		property.optional = nil
		-- Some providers refuse an array that does not say what it holds.
		property.items = property.items or (if property.type == "array" then hookpoint.object() else nil)
		properties[name] = property
	end
	table.sort(required)
	return { type = "object", properties = properties, required = required }
end

-- A copy of the model's arguments, without the nulls that it gives for optional ones.
local function checked_arguments(given, schema)
	local arguments = hookpoint.object()
	for name, value in if type(given) == "table" then given else {} do
		local property = schema.properties[name]
		if not property then
			hookpoint.fail(`there is no argument \`{name}\`; the arguments are {hookpoint.json(schema.properties)}`)
		elseif value == hookpoint.null then
			continue
		elseif not FITS[property.type](value) or property.enum and not table.find(property.enum, value) then
			hookpoint.fail(`the argument \`{name}\` does not fit {hookpoint.json(property)}`)
		end
		arguments[name] = value
	end
	for _, name in schema.required do
		if arguments[name] == nil then
			hookpoint.fail(`the argument \`{name}\` is missing`)
		end
	end
	return arguments
end

-- Offers a function to the model, which reads what it returns: a string as it is, and anything else as JSON.
function agent.register_tool(options, run)
	check_options(options, run, { "name", "description", "parameters", "harmless", "timeout" })
	if type(options.description) ~= "string" or not string.match(options.description, "%S") then
		error(`\`{options.name}\` needs a \`description\`, which tells the model what the tool does`)
	end
	check_flag("harmless", options.harmless)
	local name, schema = options.name, schema_of(options.parameters or {})
	local tool = {
		spec = { name = name, description = options.description, parameters = schema },
		harmless = options.harmless == true,
		plugin = hookpoint.plugin,
	}
	hookpoint.register_callback("hookpoint_agent::plugin_tools/start", { name = name, stands_for = run }, function(args)
		table.insert(args.tools, tool)
	end)
	local running = { name = name, stands_for = run, timeout = options.timeout or 60 }
	hookpoint.register_callback("hookpoint_agent::run_plugin_tool/start", running, function(args)
		if args.tool_name ~= name then
			return nil
		end
		local output = expect_returned(run(checked_arguments(args.tool_args, schema)))
		return hookpoint.answer(if type(output) == "string" then output else hookpoint.json(output))
	end)
end

local function command_reply(returned)
	if type(returned) == "string" then
		return hookpoint.answer({ show = returned })
	elseif returned == true then
		return hookpoint.answer("done")
	elseif returned ~= nil and type(returned) ~= "table" then
		error(`a command returns nil, true or a string, not a {typeof(returned)}`)
	end
	return returned
end

-- Makes a function a /command. It gets the rest of the line, and a string that it returns is shown.
function agent.register_command(options, run)
	check_options(options, run, { "name", "description", "timeout" })
	local name = options.name
	local entry = { name = name, description = options.description or "", source = `plugin \`{hookpoint.plugin}\`` }
	hookpoint.register_callback("hookpoint_agent::list_commands/start", { name = name, stands_for = run }, function(args)
		table.insert(args.commands, entry)
	end)
	local running = { name = name, stands_for = run, timeout = options.timeout or 60 }
	hookpoint.register_callback("hookpoint_agent::run_command/start", running, function(args)
		if string.lower(args.name) ~= string.lower(name) then
			return nil
		end
		local rest = string.sub(args.command, #name + 2)
		local shown = expect_returned(run(string.match(rest, "^%s*(.*%S)") or ""))
		return command_reply(if shown == nil then true else shown)
	end)
end

for _, name in { "context", "add_note", "complete", "confirm", "ask", "notify" } do
	agent[name] = function(argument)
		local result = hookpoint.host[name](argument)
		return if result == hookpoint.null then nil else result
	end
end

function agent.select(question, choices)
	local choice = hookpoint.host.select({ question = question, choices = choices })
	return if choice == hookpoint.null then nil else choice
end

function agent.set_status(text)
	hookpoint.host.set_status({ key = hookpoint.plugin, text = text })
end

-- Return one of these three from an extension of `approve`.
function agent.Allow()
	return hookpoint.set({ decision = { kind = "allow", reason = "" } })
end

function agent.Ask(reason)
	return hookpoint.set({ decision = { kind = "ask", reason = reason or "a plugin asks for it" } })
end

function agent.Deny(reason)
	return hookpoint.set({ decision = { kind = "deny", reason = reason or "" } })
end

agent.Continue = hookpoint.answer

function agent.Send(text)
	return hookpoint.answer({ send = text })
end

-- Ends the run with status 3. It raises an error, which the agent knows from any other by its mark.
function agent.Stop(reason)
	hookpoint.fail(`\3stop: {reason}`)
end

agent.adapters = {
	approve = function(args, returned)
		if returned ~= nil then
			args.decision = returned
		end
	end,
	custom_command = function(_, returned)
		return command_reply(returned)
	end,
	load_prompt = function(args, returned)
		if returned ~= nil then
			table.insert(args.sections, returned)
		end
	end,
}

return table.freeze(agent)
