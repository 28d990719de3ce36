-- Makes a lazy list behave as the list of numbers that it stands for. `lazy_lists.rs` says what one is.
--
-- Metamethods serve the operators. Each library function that ignores metamethods is wrapped here. Luau's shortcuts
-- for those that write give way to the wrapper when a table is frozen, and `program.rs` turns off the other shortcuts.

local native, library = ...
local buffers, methods = native.buffers, native.lazy_methods
local length, read, write = buffer.len, buffer.readu8, buffer.writeu8
local move = table.move

local function is_whole(number, least, most)
	return type(number) == "number" and number >= least and number <= most and number % 1 == 0
end

local function size(list)
	return length(buffers[list])
end

-- Reads from a list that is lazy, or has been.
local function get(list, index)
	local bytes = buffers[list]
	if not bytes then
		return rawget(list, index)
	end
	return if is_whole(index, 1, length(bytes)) then read(bytes, index - 1) else nil
end

-- Does what `next` does, for a list that is lazy, or has been.
local function step(list, index)
	local bytes = buffers[list]
	if not bytes then
		return next(list, index)
	elseif index == nil then
		index = 0
	elseif not is_whole(index, 1, length(bytes)) then
		error("invalid key to 'next'")
	end
	if index == length(bytes) then
		return nil
	end
	return index + 1, read(bytes, index)
end

-- Turns a lazy list into a plain one. Any other value is left as it is.
local function expand(list)
	local bytes = buffers[list]
	if bytes then
		native.empty(list)
		-- This makes exactly enough room, where growing by itself would make up to twice as much.
		move({}, 1, length(bytes), 1, list)
		for index = 1, length(bytes) do
			list[index] = read(bytes, index - 1)
		end
	end
end

-- A plain table that has the items from `first` to `last`, under the same indices.
local function excerpt(list, first, last)
	first = math.max((tonumber(first) or 1) // 1, 1)
	last = math.min(tonumber(last) or 0, size(list))
	local bytes = buffers[list]
	local items = if first == 1 and last >= 1 then table.create(last) else {}
	for index = first, last do
		items[index] = read(bytes, index - 1)
	end
	return items
end

methods.__index, methods.__len = get, size

function methods.__newindex(list, index, value)
	if get(list, index) and is_whole(value, 0, 255) then
		write(buffers[list], index - 1, value)
	else
		expand(list)
		list[index] = value
	end
end

function methods.__iter(list)
	return step, list
end

-- Has `for_lazy` take the calls of `functions[name]` whose first argument is a lazy list.
local function divert(functions, name, for_lazy)
	local original = functions[name]
	functions[name] = function(...)
		if buffers[(...)] then
			return for_lazy(...)
		end
		return original(...)
	end
end

local function expand_for(functions, name)
	local original = functions[name]
	divert(functions, name, function(list, ...)
		expand(list)
		return original(list, ...)
	end)
end

expand_for(library, "rawset")
expand_for(library, "setmetatable")
for _, name in { "freeze", "insert", "remove", "sort" } do
	expand_for(table, name)
end

divert(library, "next", step)
divert(library, "rawget", get)
divert(library, "rawlen", size)
divert(table, "getn", size)
divert(table, "maxn", size)

-- These two do not return the list, since a loop would then walk it directly and never call the iterator.
divert(library, "pairs", function(list)
	return function(_, index)
		return step(list, index)
	end, nil, nil
end)

divert(library, "ipairs", function(list)
	local function following(_, index)
		local item = get(list, index + 1)
		if item == nil then
			return
		end
		return index + 1, item
	end
	return following, nil, 0
end)

divert(table, "clear", function(list)
	native.empty(list)
end)

divert(table, "clone", function(list)
	local copy = buffer.create(size(list))
	buffer.copy(copy, 0, buffers[list])
	return (native.lazy_list(copy))
end)

divert(table, "isfrozen", function()
	return false
end)

divert(table, "find", function(list, wanted, from)
	local index = from or 1
	local item = get(list, index)
	while item and item ~= wanted do
		index += 1
		item = get(list, index)
	end
	return item and index
end)

local concat = table.concat
divert(table, "concat", function(list, separator, first, last)
	last = last or size(list)
	return concat(excerpt(list, first, last), separator, first, last)
end)

local function unpack_lazy(list, first, last)
	last = last or size(list)
	return unpack(excerpt(list, first, last), first, last)
end
divert(library, "unpack", unpack_lazy)
divert(table, "unpack", unpack_lazy)

function table.move(source, first, last, to, target)
	target = if target == nil then source else target
	expand(target)
	return move(if buffers[source] then excerpt(source, first, last) else source, first, last, to, target)
end
