-- Shows in the status line how many tools have run.
local agent = require("@hookpoint_agent")

local calls: number = 0

hookpoint.register_callback("post_tool_call", { optional = true }, function()
	calls += 1
	agent.set_status(`tool calls: {calls}`)
end)
