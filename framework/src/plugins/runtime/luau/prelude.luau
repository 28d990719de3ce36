-- What a script knows as `hookpoint`, `print` and `require`, and the coroutine that serves the host.

local native, library = ...
local facts, null, read = native.facts, native.null, native.read
local yield, is_yieldable, running, info = coroutine.yield, coroutine.isyieldable, coroutine.running, debug.info

-- The first value that a coroutine yields is one of these codes. `run.rs` has the same numbers.
local RETURNED, ANSWERED, RAISED, CALLS, EXHAUSTED, RETURNED_ONE = 1, 2, 3, 4, 5, 6

-- The error that Luau raises when it runs out of memory.
local NO_MEMORY = "not enough memory"
-- The error that ends a call whose outcome the host has already recorded.
local DECIDED = table.freeze({})
-- The error that ends a call which made an answer and did not return it.
local FORGOTTEN = table.freeze({})

-- Returns a native function's value, or raises its message at the caller of the function that called this.
local function checked(value, message)
	if message then
		error(message, 3)
	end
	return value
end

local function is_plugins(file)
	return file ~= "hookpoint" and file ~= "[C]" and string.sub(file, 1, 1) ~= "@"
end

-- `pcall` and `xpcall` ---------------------------------------------------------------------------------------------

-- Raises again what a script may not catch: a refusal, a stop, and running out of memory.
local function unless_final(succeeded, ...)
	if not succeeded then
		if (...) == NO_MEMORY then
			error(NO_MEMORY, 0)
		elseif native.is_decided() ~= false then
			error(DECIDED)
		end
	end
	return succeeded, ...
end

function library.pcall(...)
	return unless_final(pcall(...))
end

function library.xpcall(run, handler, ...)
	if type(handler) ~= "function" then
		error(`\`xpcall\` takes a function to handle the error, not a {typeof(handler)}`, 2)
	end
	local function handle(raised)
		if raised == NO_MEMORY or raised == DECIDED then
			return raised
		end
		local succeeded, handled = pcall(handler, raised)
		return if succeeded or handled == NO_MEMORY then handled else "error in error handling"
	end
	return unless_final(xpcall(run, handle, ...))
end

-- Answers that are made and not returned ---------------------------------------------------------------------------

-- For each coroutine, the name of the function with which its call has last made an answer.
local unreturned = setmetatable({}, { __mode = "k" })
-- How many answers have been made. A call during which this stands still need not look in `unreturned`.
local answers_made = 0

local function note_answer(maker)
	unreturned[running()] = maker
	answers_made += 1
end

-- Passes on what a plugin's function has returned. If that is nothing and it has made an answer, the call is broken.
local function expect_returned(returned)
	if returned == nil and unreturned[running()] then
		error(FORGOTTEN)
	end
	unreturned[running()] = nil
	return returned
end

-- `args` -----------------------------------------------------------------------------------------------------------

local call_tables = {}
local Args = {}

function Args.__index(args, name)
	if type(name) ~= "string" then
		error(`the fields of \`args\` are named by strings, not by a {typeof(name)}`, 2)
	end
	local value, message = read(name)
	if message then
		error(message, 2)
	elseif name == "call" then
		call_tables[value] = call_tables[value] or {}
		value = call_tables[value]
	end
	rawset(args, name, value)
	return value
end

function Args.__newindex(args, name, value)
	-- A field that is read and then removed counts as set to null, so it is read first.
	rawset(args, name, if value == nil and args[name] == nil then null else value)
end

-- If `value` is an `args`, returns a plain table of all its fields. Any other value is returned as it is.
local function whole(value)
	if getmetatable(value) ~= Args then
		return value
	end
	local fields = setmetatable({}, native.object)
	for _, name in checked(native.parameters()) do
		if name ~= "call" then
			fields[name] = value[name]
		end
	end
	return fields
end

function Args.__iter(args)
	return next, whole(args)
end

table.freeze(Args)

-- These ignore metamethods, and would otherwise see only the fields that happen to have been read.
for _, name in { "next", "pairs", "rawget" } do
	local original = library[name]
	library[name] = function(value, key)
		return original(whole(value), key)
	end
end

-- `require` --------------------------------------------------------------------------------------------------------

local modules, Globals = {}, table.freeze({ __index = library })
local UNFINISHED = {}

local function run_module(path)
	if modules[path] == UNFINISHED then
		error(`{path} requires itself, or did not load`, 3)
	elseif modules[path] == nil then
		local globals = setmetatable({}, Globals)
		globals._G = globals
		if not is_plugins(path) then
			globals.expect_returned = expect_returned
		end
		function globals.require(written)
			if type(written) ~= "string" then
				error(`\`require\` takes a path, not a {typeof(written)}`, 2)
			end
			local required = checked(native.resolve(path, written))
			local value = run_module(required)
			if modules[required].n == 0 then
				error(`{required} returns nothing; end it with \`return\` and what it offers`, 2)
			end
			return value
		end
		local module, message = native.load(path, globals)
		if message then
			error(message, 0)
		end
		modules[path] = UNFINISHED
		modules[path] = table.pack(module())
	end
	return modules[path][1]
end

-- Declaring extensions ---------------------------------------------------------------------------------------------

local extensions = {}
-- What the file that is being loaded has declared so far, and its path.
local declared, loading = nil, nil

local function is_names(value)
	if type(value) ~= "table" then
		return type(value) == "string"
	end
	for index, name in value do
		if type(index) ~= "number" or type(name) ~= "string" then
			return false
		end
	end
	return true
end

local function is_a(kind)
	return function(value)
		return type(value) == kind
	end
end

local function is_seconds(value)
	return type(value) == "number" and value > 0 and value < math.huge
end

local function is_order(value)
	return type(value) == "number" and value >= 0 and value < 2 ^ 32 and value % 1 == 0
end

local NAMES = { is_names, "an extension's name or a list of names" }
local FLAG = { is_a("boolean"), "true or false" }
local OPTIONS = {
	guard = FLAG,
	optional = FLAG,
	timeout = { is_seconds, "a number of seconds above 0" },
	before = NAMES,
	after = NAMES,
}
-- Only callbacks take `order` and `name`. A file in the tree gets both from its file name.
local CALLBACK_OPTIONS = setmetatable({
	order = { is_order, "a whole number from 0" },
	name = { is_a("string"), "a string" },
	stands_for = { is_a("function"), "a function" },
}, { __index = OPTIONS })

local function declare(target, options, extension)
	if extension == nil then
		options, extension = {}, options
	end
	if not declared then
		error("extensions are declared while the plugin loads, not during a call", 3)
	elseif type(options) ~= "table" or type(extension) ~= "function" then
		error("give a table of options, which may be left out, and then a function", 3)
	elseif info(extension, "a") > 1 then
		-- Further parameters would be nil, and a guard that checked them would approve everything.
		error("an extension has one parameter, `args`, whose fields are the point's arguments", 3)
	end
	for name, value in options do
		local option = (if target then CALLBACK_OPTIONS else OPTIONS)[name]
		if not option then
			local more = if target then ", order, name" else ""
			error(`there is no option \`{name}\`; there are guard, optional, timeout, before, after{more}`, 3)
		elseif not option[1](value) then
			local given = if type(value) == "string" then `the string "{value}"` else value
			error(`\`{name}\` is {option[2]}, not {given}`, 3)
		end
	end
	local file, line, name = info(options.stands_for or extension, "sln")
	local function list(names)
		return if type(names) == "string" then { names } else names
	end
	local declaration = {
		target = target,
		loading = loading,
		file = if is_plugins(file) then file else loading,
		line = if is_plugins(file) then line else 1,
		name = options.name or (if name == "" then "callback" else name),
		takes_all = true,
		order = options.order or 50,
		before = list(options.before),
		after = list(options.after),
		guard = options.guard,
		optional = options.optional,
		timeout = options.timeout,
	}
	table.insert(declared, { run = extension, declaration = declaration })
	return extension
end

-- `hookpoint` ------------------------------------------------------------------------------------------------------

local Answer, Set = table.freeze({}), table.freeze({})

local hookpoint = { null = null, plugin = facts.plugin, settings = facts.settings }

function hookpoint.extension(options, extension)
	return declare(nil, options, extension)
end

function hookpoint.register_callback(point, options, callback)
	if type(point) ~= "string" then
		error(`a point is named by a string, not {point}`, 2)
	end
	callback = declare(point, options, callback)
	local last, adapt = declared[#declared], nil
	for _, name in facts.modules do
		local module = modules[name] ~= UNFINISHED and run_module(name)
		adapt = type(module) == "table" and module.adapters and module.adapters[point] or adapt
	end
	if adapt then
		function last.run(args)
			local returned = expect_returned(callback(args))
			local kind = getmetatable(returned)
			return if kind == Answer or kind == Set then returned else adapt(args, returned)
		end
	end
end

function hookpoint.has_point(point)
	if type(point) ~= "string" then
		error(`a point is named by a string, not {point}`, 2)
	end
	return checked(native.has_point(point))
end

function hookpoint.answer(value)
	note_answer("answer")
	return setmetatable({ value = value }, Answer)
end

function hookpoint.set(arguments)
	if type(arguments) ~= "table" then
		error(`\`set\` takes a table of arguments by name, not a {typeof(arguments)}`, 2)
	end
	note_answer("set")
	return setmetatable({ arguments = arguments }, Set)
end

function hookpoint.fail(message)
	native.fail(if message == nil or message == "" then "refused by a plugin" else tostring(message))
	error(DECIDED)
end

function hookpoint.integer(written)
	return checked(native.integer(written))
end

function hookpoint.object(fields)
	return setmetatable(fields or {}, native.object)
end

function hookpoint.json(value)
	return checked(native.encode(whole(value)))
end

local host = {}
for _, name in facts.functions do
	host[name] = function(value)
		if is_yieldable() then
			return checked(yield(CALLS, name, whole(value)))
		end
		return checked(native.call(name, whole(value)))
	end
end
hookpoint.host = table.freeze(setmetatable(host, {
	__index = function(_, name)
		return checked(native.unknown(tostring(name)))
	end,
}))

function library.print(...)
	local parts = table.pack(...)
	for index = 1, parts.n do
		local part = whole(parts[index])
		local is_data = part == null or type(part) == "table"
		parts[index] = is_data and native.encode(part) or tostring(part)
	end
	native.print(table.concat(parts, "\t", 1, parts.n) .. "\n")
end

library.hookpoint = table.freeze(hookpoint)
table.freeze(library)

-- Serving the host -------------------------------------------------------------------------------------------------

-- An error handler. It runs where the error is raised, so it can find the innermost line of the plugin's own code.
local function explain(raised)
	if raised == DECIDED or raised == FORGOTTEN or raised == NO_MEMORY then
		return raised
	end
	local text = string.sub(tostring(raised), 1, 2000)
	local file, line, rest = string.match(text, "^(.-):(%d+): (.*)")
	if file and string.find(string.lower(file), "%.luau$") then
		return { place = `{file}:{line}`, text = rest }
	end
	text = if file and not is_plugins(file) then rest else text
	for level = 2, 100 do
		file, line = info(level, "sl")
		if not file or is_plugins(file) then
			break
		end
	end
	return { place = file and is_plugins(file) and `{file}:{line}`, text = text }
end

local function load(path)
	declared, loading = {}, path
	local succeeded, raised = xpcall(run_module, explain, path)
	local found = declared
	declared, loading = nil, nil
	if not succeeded then
		if type(raised) ~= "table" then
			return EXHAUSTED
		end
		local text = raised.text or "it was stopped"
		-- An error about the compiler's limits already begins with the file's name.
		text = if string.find(text, `{path}: `, 1, true) == 1 then string.sub(text, #path + 3) else text
		return RAISED, `{raised.place or path}: {text}`
	end
	local declarations = {}
	for _, one in found do
		table.insert(extensions, one.run)
		table.insert(declarations, one.declaration)
	end
	return ANSWERED, nil, declarations
end

local function assign(args, arguments)
	for name, value in arguments do
		args[name] = value
	end
end

-- What to yield for a call that has done more than return nothing.
local function conclude(args, made, succeeded, returned)
	if made and (returned == FORGOTTEN or succeeded and returned == nil) then
		return RAISED, `made hookpoint.{made}(…) and did not return it`
	elseif succeeded and getmetatable(returned) == Set then
		succeeded, returned = xpcall(assign, explain, args, returned.arguments)
	end
	if succeeded and returned == nil then
		return RETURNED, args
	elseif succeeded and getmetatable(returned) == Answer then
		return ANSWERED, args, returned.value
	elseif succeeded then
		return RAISED, `returned a {typeof(returned)}, which is not nil or hookpoint.answer(…)`
	elseif returned == DECIDED then
		return RAISED, "was stopped"
	elseif returned == NO_MEMORY then
		return EXHAUSTED
	elseif type(returned) ~= "table" then
		return RAISED, "raised an error that cannot be shown"
	end
	return RAISED, `raised {returned.text}{if returned.place then `, at {returned.place}` else ""}`
end

local function finish(args, succeeded, returned)
	local code, first, second = conclude(args, unreturned[running()], succeeded, returned)
	unreturned[running()] = nil
	return code, first, second
end

-- Loads the file that has this path, or calls the extension that has this index.
local function perform(task)
	if type(task) == "string" then
		local code, first, second = load(task)
		unreturned[running()] = nil
		return code, first, second
	end
	local args, answers_before = setmetatable({}, Args), answers_made
	local succeeded, returned = xpcall(extensions[task], explain, args)
	if succeeded and returned == nil and answers_made == answers_before then
		return RETURNED, args
	end
	return finish(args, succeeded, returned)
end

-- For each extension that has been given a parameter ahead, the names of its parameters.
local parameters_of = {}

local function learn_parameters(index)
	parameters_of[index] = checked(native.parameters())
	return parameters_of[index]
end

-- Calls an extension with its parameter at `place` already in `args`. Most calls come this way, so each step counts.
local function call_with(index, place, value)
	local name = (parameters_of[index] or learn_parameters(index))[place]
	local args, answers_before = setmetatable({ [name] = value }, Args), answers_made
	local succeeded, returned = xpcall(extensions[index], explain, args)
	if not succeeded or returned ~= nil or answers_made ~= answers_before then
		return finish(args, succeeded, returned)
	end
	local only = nil
	for other, field in next, args do
		if other ~= name then
			return RETURNED, args
		end
		only = field
	end
	-- The host is spared a walk through `args`.
	return RETURNED_ONE, only
end

local function forget(ended)
	for _, number in ended do
		call_tables[number] = nil
	end
end

-- `ended` has the numbers of the calls whose `call` is no longer needed.
return function(task, place, value, ended)
	while true do
		if ended then
			forget(ended)
		end
		if place then
			task, place, value, ended = yield(call_with(task, place, value))
		else
			task, place, value, ended = yield(perform(task))
		end
	end
end
