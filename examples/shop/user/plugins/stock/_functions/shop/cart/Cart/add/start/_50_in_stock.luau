-- Asks the shop what is left, and keeps back as many as the shop's settings say.
return hookpoint.extension({ guard = true }, function(args)
	if hookpoint.host.stock(args.item) <= hookpoint.settings.keep_back then
		hookpoint.fail(`the {args.item} is sold out`)
	end
end)
