#!/usr/bin/env bash
# Installs the third-party MCP servers that the tests run into MCP_SERVERS_CACHE. Needs Node.js 20 and npm.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
cache=${MCP_SERVERS_CACHE:-$root/target/tmp/mcp-servers}
browser=$(grep -o '@playwright/mcp@[0-9.]*' "$root/agents/core/src/mcp/browser.rs")
servers=(@modelcontextprotocol/server-everything@2026.8.31 @modelcontextprotocol/server-filesystem@2026.8.31)

mkdir -p "$cache"
cd "$cache"
# Concurrent tests each run this script, so take a lock.
exec 9>lock
flock 9
[[ -e installed && $(<installed) == "$browser ${servers[*]}" ]] && exit

echo '{}' >package.json
export npm_config_cache=$PWD/npm npm_config_ignore_scripts=true
npm install --no-audit --no-fund --save-exact "${servers[@]}"
# The agent runs the browser server through npx. The npmrc below lets npx find it offline.
npx --yes "$browser" --version
printf 'registry=%s\ncache=%s\noffline=true\nupdate-notifier=false\n' "$(npm config get registry)" "$PWD/npm" >npmrc
echo "$browser ${servers[*]}" >installed
