# shellcheck shell=bash
# Completion for sect. It reads the commands, flags and values from --help, and needs nothing else.

# _sect_rows HEADING: the lines of that part of $help.
_sect_rows() {
    sed -n "/^$1:\$/,/^\$/s/^  //p" <<<"$help"
}

_sect_commands() {
    _sect_rows Commands | cut -d ' ' -f 1
}

_sect_flags() {
    _sect_rows Flags | sed -En 's/^(-., |    )(--[^ ]+).*/\2/p'
}

# _sect_value_name FLAG: nothing for a switch.
_sect_value_name() {
    local row pattern='^(-(.), |    )--([^ ]+) ([^ ]+)'
    while IFS= read -r row; do
        if [[ $row =~ $pattern && ($1 == "--${BASH_REMATCH[3]}" || $1 == "-${BASH_REMATCH[2]}") ]]; then
            echo "${BASH_REMATCH[4]}"
        fi
    done < <(_sect_rows Flags)
}

# _sect_offer COMPGEN_FLAG...
_sect_offer() {
    [[ $1 == -W ]] || compopt -o filenames 2>/dev/null
    mapfile -t -O ${#COMPREPLY[@]} COMPREPLY < <(compgen "$@" -- "$typed")
}

_sect_offer_value() {
    case $1 in
    FILE) _sect_offer -f ;;
    DIR | RECORDING | TRACE) _sect_offer -d ;;
    EVENT) _sect_offer -W "$("${command[0]}" events --json | sed -n 's/.*"name": "\([^"]*\)".*/\1/p')" ;;
    [a-z0-9]*\|*) _sect_offer -W "${1//|/ }" ;;
    esac
}

# _sect_offer_program INDEX: the words from there on are another program's.
_sect_offer_program() {
    if declare -F _command_offset >/dev/null; then
        _command_offset "$1"
    elif (($1 == COMP_CWORD)); then
        _sect_offer -c
    else
        _sect_offer -f
    fi
}

_sect_offer_operand() {
    case ${usage#*\[flags\]} in
    '') _sect_offer -W "$(_sect_flags)" ;;
    *PROGRAM*) _sect_offer_program "$COMP_CWORD" ;;
    *PATTERN*) _sect_offer_value EVENT ;;
    *INPUT* | *FILE* | *MODEL*) _sect_offer -f ;;
    *RECORDING* | *TRACE* | *OLD*) _sect_offer -d ;;
    *) _sect_offer -f ;;
    esac
}

_sect_read_help() {
    help=$("${command[@]}" --help 2>/dev/null) && usage=${help%%$'\n'*}
}

_sect() {
    local command=("${COMP_WORDS[0]/#\~\//$HOME/}") typed=${2-${COMP_WORDS[COMP_CWORD]}}
    local help usage index word value_name='' flags_ended='' asks_help=''
    COMPREPLY=()
    _sect_read_help || return
    for ((index = 1; index < COMP_CWORD; index++)); do
        word=${COMP_WORDS[index]}
        if [[ $word == [=:] ]]; then # bash splits words at these.
            value_name=${value_name:-REST}
        elif [[ $value_name ]]; then
            value_name=
        elif [[ $usage == *COMMAND* && $word == help ]]; then
            asks_help=yes
        elif [[ $usage == *COMMAND* ]]; then
            command+=("$word")
            { [[ ! $asks_help ]] && _sect_commands | grep -qxF -- "$word" && _sect_read_help; } || return
        elif [[ $word == -- ]]; then
            flags_ended=yes
        elif [[ $word == -?* && ! $flags_ended ]]; then
            value_name=$(_sect_value_name "$word")
        elif [[ $usage == *PROGRAM* ]]; then
            _sect_offer_program "$index"
            return
        fi
    done

    if [[ $value_name ]]; then
        _sect_offer_value "$value_name"
    elif [[ $typed == -* && ! $flags_ended ]]; then
        _sect_offer -W "$(_sect_flags)"
    elif [[ $usage == *COMMAND* ]]; then
        _sect_offer -W "$(_sect_commands)"
    else
        _sect_offer_operand
    fi
}

complete -F _sect @COMMANDS@
