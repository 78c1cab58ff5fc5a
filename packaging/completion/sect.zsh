#compdef @COMMANDS@
# Completion for sect. It reads the commands, flags and values from --help.

# _sect_rows HEADING: puts the rows of that part of $help in $rows, each on one line.
_sect_rows() {
    local part=${${help#*$'\n'$1:$'\n'}%%$'\n\n'*}
    rows=(${${(f)${part//$'\n'        /  }}## #})
}

_sect_events() {
    local -a events=($($command[1] events --json | sed -n 's/.*"name": "\([^"]*\)".*/\1/p'))
    _wanted events expl event compadd -a events
}

# _sect_flags: adds what _arguments needs to know of each to $specs.
_sect_flags() {
    local row action meaning value
    local -a rows match mbegin mend
    _sect_rows Flags
    for row in $rows; do
        [[ $row == (#b)(-?, |)(--[^ ]##)( [^ ]##( [^ ]##)#|)'  '\ #([^ ]*) ]] || continue
        value=${match[3]# }
        meaning="[${match[5]//(#m)[\[\]\\]/\\$MATCH}]"
        case $value in
        FILE) action=_files ;;
        DIR | RECORDING | TRACE) action=_directories ;;
        EVENT) action=_sect_events ;;
        [a-z0-9]*\|*) action="(${value//|/ })" ;;
        *) action=' ' ;;
        esac
        action=${value:+:${value//:/\\:}:$action}
        specs+=("*$match[2]${value:+=}$meaning$action")
        [[ -z $match[1] ]] || specs+=("*${match[1]%, }${value:++}$meaning$action")
    done
}

_sect_program() {
    if [[ $words[1] == -- ]] && ((CURRENT > 1)); then
        shift words
        ((CURRENT--))
    fi
    _normal -p $service
}

_sect_commands() {
    _describe -t commands command choices
}

# _sect_command: completes the words after those of $command.
_sect_command() {
    local help=$($command --help 2>/dev/null) context state state_descr line MATCH MBEGIN MEND
    local -a rows specs choices
    local -A opt_args
    _sect_flags
    case ${help%%$'\n'*} in
    *COMMAND*)
        _sect_rows Commands
        choices=(${rows/ ##/:})
        if ((CURRENT == 2)); then
            _arguments $specs '1: :_sect_commands'
        elif [[ $words[2] == help ]]; then
            ((CURRENT == 3)) && _sect_commands
        elif ((${choices[(I)${(b)words[2]}:*]})); then
            command+=($words[2])
            shift words
            ((CURRENT--))
            _sect_command
        fi
        ;;
    *\[flags\]) _arguments -s $specs ;;
    *PROGRAM*) _arguments -s -S -A '-*' $specs '*::program:_sect_program' ;;
    *PATTERN*) _arguments -s -S $specs '1: :_sect_events' ;;
    *INPUT* | *FILE* | *MODEL*) _arguments -s -S $specs '*:input:_files' ;;
    *RECORDING* | *TRACE* | *OLD*) _arguments -s -S $specs '*:input:_directories' ;;
    *) _arguments -s -S $specs '*:input:_files' ;;
    esac
}

local -a command=(${${(Q)words[1]}/#\~\//$HOME/}) expl
_sect_command
