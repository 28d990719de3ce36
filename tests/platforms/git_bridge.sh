#!/usr/bin/env bash
# Runs git for `git_bridge.c`, which has left the working folder and the arguments in the file `words`.
export PATH=/usr/local/bin:/usr/bin:/bin GIT_CONFIG_GLOBAL=/dev/null
mapfile -d '' words <words
for index in "${!words[@]}"; do
  if [[ ${words[index]} =~ ^(file:///)?([A-Z]):([\\/].*)$ ]]; then
    words[index]=${BASH_REMATCH[1]%/}$WINEPREFIX/dosdevices/${BASH_REMATCH[2],}:${BASH_REMATCH[3]//\\//}
  fi
done
(cd "${words[0]}" && git "${words[@]:1}") <input >output 2>errors
echo $? >ended
mv ended status
