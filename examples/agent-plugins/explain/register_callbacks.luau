-- A command that sends a prompt.
local agent = require("@hookpoint_agent")

agent.register_command({ name = "explain", description = "Have something explained simply" }, function(subject: string)
	if subject == "" then
		return "Write /explain and a subject."
	end
	return agent.Send(`Explain {subject} to someone who is new to this project.`)
end)
