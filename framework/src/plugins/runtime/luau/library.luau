-- The standard library as a script gets it.
--
-- A script can be stopped only at a call, a return or a loop iteration, and never inside a function written in C. So
-- each C function that could run for long by itself is limited here, or rewritten in Luau.

local native, support_lazy_lists = ...
local find, sub, format, sort = string.find, string.sub, string.format, table.sort

-- One step of a match can read the whole pattern for each byte of the text.
local MOST_WORK = 2 ^ 28
local SHORT_NEEDLE = 16

local function check_work(text, pattern)
	if type(text) == "string" and type(pattern) == "string" and #text * #pattern > MOST_WORK then
		error("the text's length times the pattern's is above 2^28", 3)
	end
end

for _, name in { "match", "gmatch", "gsub", "split" } do
	local original = string[name]
	string[name] = function(text, pattern, ...)
		check_work(text, pattern)
		return original(text, pattern, ...)
	end
end

function string.find(text, needle, from, is_plain)
	if type(needle) ~= "string" or not is_plain and find(needle, "[%^$*+?.([%%-]") then
		check_work(text, needle)
		return find(text, needle, from, is_plain)
	elseif #needle <= SHORT_NEEDLE then
		return find(text, needle, from, true)
	end
	local start = sub(needle, 1, SHORT_NEEDLE)
	local at = find(text, start, from, true)
	while at and sub(text, at, at + #needle - 1) ~= needle do
		at = find(text, start, at + 1, true)
	end
	if at then
		return at, at + #needle - 1
	end
	return nil
end

-- Limit the number of arguments, since each may have a `__tostring` that is written in C.
function string.format(...)
	if select("#", ...) > 250 then
		error("`format` takes 250 arguments at most", 2)
	end
	return format(...)
end

function table.sort(list, is_before)
	sort(list, function(a, b)
		if is_before then
			return is_before(a, b)
		end
		return a < b
	end)
end

function table.find(list, wanted, from)
	local index = from or 1
	while rawget(list, index) ~= nil do
		if rawget(list, index) == wanted then
			return index
		end
		index += 1
	end
	return nil
end

table.foreach, table.foreachi = nil, nil

local library = { _VERSION = _VERSION }
local FUNCTIONS = "assert error getmetatable ipairs next pairs pcall rawequal rawget rawlen rawset select setmetatable "
	.. "tonumber tostring type typeof unpack xpcall"
for _, name in string.split(FUNCTIONS, " ") do
	library[name] = _G[name]
end
support_lazy_lists(native, library)

for _, name in { "bit32", "buffer", "math", "os", "string", "table", "utf8" } do
	library[name] = table.freeze(_G[name])
end
table.freeze(getmetatable(""))
return library
