-- Turns a native function, which returns its error as a message, into one that raises the error at its caller.

local native, error = ..., error

return function(left, right)
	local value, message = native(left, right)
	if message then
		error(message, 2)
	end
	return value
end
