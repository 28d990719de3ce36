-- Approves read-only commands. The whole line must match, so no other command can be appended.
local agent = require("@hookpoint_agent")

local safe: { string } = hookpoint.settings.commands or { "ls", "pwd", "git status", "git diff", "git log --oneline" }

hookpoint.register_callback("approve", function(args)
	if args.tool_name == "shell" and not args.tool_args.cwd and table.find(safe, args.tool_args.command) then
		return agent.Allow()
	end
	return nil
end)
