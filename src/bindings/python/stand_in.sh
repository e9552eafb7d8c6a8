#!/bin/sh
# pip installs this as `larder` where it cannot build the real command. It must not hide one that
# is further along PATH. Each is tried once, since it may be a version manager's way back here.
set -f
IFS=:
for folder in $PATH; do
    case :${LARDER_TRIED-}: in *":$folder:"*) continue ;; esac
    if [ -f "$folder/larder" ] && [ -x "$folder/larder" ]; then
        LARDER_TRIED=${LARDER_TRIED-}:$folder exec "$folder/larder" "$@"
    fi
done

while IFS= read -r line; do printf '%s\n' "$line"; done >&2 <<'END_OF_MESSAGE'
larder: the Python package works, but pip could not build this command.
@REASON@
Then repeat the `pip install` with --force-reinstall --no-cache-dir.
END_OF_MESSAGE
exit 2
