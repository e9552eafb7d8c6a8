#!/usr/bin/env bash
# Fails on an include that points up or across the layers of the tree given, by default this one.
set -euo pipefail
cd "${1:-.}"

# Modules of one rank know nothing of each other. Tools and bindings may include no module at all.
declare -A rank=([base]=1 [arena]=2 [log]=3 [counters]=3 [events]=3 [waits]=3 [index]=4 [policy]=5
    [store]=6 [reclaim]=7 [tree]=8 [types]=9 [near]=10 [sampling]=10 [disk]=10
    [admin]=11 [api]=12)

status=0
while IFS=: read -r file line text; do
    included=${text#*[\"<]}
    included=${included%[\">]*}
    module=${file#src/}
    module=${module%%/*}
    target=${included%%/*}

    if [[ $included == *../* ]]; then
        fault="reaches out of its folder"
    elif [[ $file == src/* && $module != bindings && -z ${rank[$module]-} ]]; then
        fault="is in a module that has no rank"
    elif [[ -n ${rank[$target]-} && $target != "$module" &&
        ${rank[$target]} -ge ${rank[$module]-0} ]]; then
        fault="points up or across a layer"
    else
        continue
    fi
    echo "$file:$line: the include of $included $fault" >&2
    status=1
done < <(grep -rnE --include='*.[ch]' '^\s*#\s*include' src tools)

if grep -rnE --include='*.[ch]' '\b(__atomic_|__sync_|_Atomic\b)' src |
    grep -v -e '^src/base/shared.h:' -e ':#define zend_' >&2; then
    echo "the library's atomics are liburcu's: see src/base/shared.h" >&2
    status=1
fi
exit $status
