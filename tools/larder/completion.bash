# Bash completion for larder(1). Commands, options and policies are read from --help.

# The lines under a heading of a help text, up to the next empty line.
_larder_section() {
    sed -n "/^$1:/,/^\$/s/^  //p"
}

# Prints the possible values of a help text's placeholder, such as NAME.
_larder_choices() {
    local larder=$1 placeholder=$2 typed=$3

    case $placeholder in
    COMMAND) "$larder" --help | _larder_section Commands | cut -d' ' -f1 ;;
    POLICY) "$larder" --help | _larder_section Policies | grep -o '[^ ]\+' ;;
    NAME* | SOURCE) "$larder" ls --noheadings --output name | sed 's/ *$//' ;;
    SETTING) printf '%s\n' maxmemory maxmemory-policy sampling disk disk-size ;;
    USER*) compgen -u ;;
    esac 2>/dev/null
    if [[ $placeholder == FILE || $placeholder == PATH || $placeholder == SOURCE ]]; then
        compgen -f -- "$typed"
    fi
}

# Prints an option's placeholder, or nothing if it takes no value.
_larder_placeholder() {
    local option=$1 options=$2 pattern="^(-., )?--[a-z-]+ ([A-Z][^ ]*) " line

    while IFS= read -r line; do
        if [[ " $line" == *" $option"[,\ ]* && ${line%%  *} == *"$option"* && $line =~ $pattern ]]; then
            echo "${BASH_REMATCH[2]}"
            return
        fi
    done <<<"$options"
}

# Prints the placeholder of the word being typed, given the words from the command's name to it.
_larder_expected() {
    local help=$1 options placeholder='' position=3 usage word
    shift 2

    options=$(_larder_section Options <<<"$help")
    read -ra usage <<<"${help//[][]/}"
    for word; do
        if [[ $placeholder ]]; then
            placeholder=
        elif [[ $word == -?* ]]; then
            placeholder=$(_larder_placeholder "$word" "$options")
        else
            position=$((position + 1))
        fi
    done
    if [[ ! $placeholder && ${usage[position]-} == VALUE && ${word-} == maxmemory-policy ]]; then
        placeholder=POLICY
    fi
    echo "${placeholder:-${usage[position]-}}"
}

_larder() {
    local larder=${1/#\~\//$HOME/} cur words cword help choices choice expected=COMMAND

    _get_comp_words_by_ref -n : cur words cword
    if ((cword > 1)) && [[ ${words[1]} != help ]]; then
        help=$("$larder" help "${words[1]}" 2>/dev/null) || return 0
        expected=$(_larder_expected "$help" "${words[@]:1:cword-1}")
    fi

    if [[ $cur != -* ]]; then
        choices=$(_larder_choices "$larder" "$expected" "$cur")
    elif ((cword == 1)); then
        choices=$'--help\n--version'
    else
        choices=$(_larder_section Options <<<"${help-}" | grep -o -- '^\(-., \)\?--[a-z-]*')
        choices=${choices//-?, /}$'\n--help'
    fi

    # compgen -W would expand the choices, and anyone can choose a name in /dev/shm.
    COMPREPLY=()
    while IFS= read -r choice; do
        [[ $choice && $choice == "$cur"* ]] && COMPREPLY+=("$choice")
    done <<<"$choices"
    case $expected in
    NAME* | SOURCE | FILE | PATH) compopt -o filenames 2>/dev/null ;;
    esac
    __ltrim_colon_completions "$cur"
    return 0
}

complete -F _larder larder
