# shellcheck shell=bash
# Completes tensorloupe's commands, options, devices and operations by asking the program itself.

_tensorloupe() {
    local program=$1 typed=$2 previous=$3 commands command="" words
    commands=$("$program" --help | sed -n '/^Subcommands:/,$s/^  \([a-z]\+\) .*/\1/p')
    if ((COMP_CWORD > 1)) && grep -qxF -- "${COMP_WORDS[1]}" <<<"$commands"; then
        command=${COMP_WORDS[1]}
    fi

    if [[ $typed == -* ]]; then
        words=$("$program" ${command:+"$command"} --help | grep -oE '^  (-[a-z],)?--[a-z-]+' | tr , ' ')
    elif [[ $previous == --device || $previous == --against ]]; then
        words="gpu cpu reference opencv"
    elif [[ $previous == --step || $previous == ops ]]; then
        words=$("$program" ops | grep -oE '^[a-z0-9_]+')
    elif ((COMP_CWORD == 1)); then
        words=$commands
    fi
    # Where nothing matches, the shell completes file names.
    mapfile -t COMPREPLY < <(compgen -W "${words-}" -- "$typed")
}

complete -o default -F _tensorloupe tensorloupe
