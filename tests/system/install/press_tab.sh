#!/bin/sh
# press_tab.sh SHELL: types each line of stdin into that shell on a terminal, presses Tab, and
# prints what the line has become. SHELL is zsh, bash, or plain-bash, which lacks bash-completion.
set -eu
export TERM=vt100 HOME="$PWD" INPUTRC=/dev/null
shell='bash --norc -i'
case $1 in
zsh)
    shell='zsh -f -i'
    echo "bindkey -e; fpath=('$BUILD/share/zsh/site-functions' \$fpath); autoload compinit; compinit -uD"
    ;;
bash) echo "XDG_DATA_DIRS='$BUILD/share'; . /usr/share/bash-completion/bash_completion" ;;
plain-bash) echo ". '$BUILD/share/bash-completion/completions/sect'" ;;
esac >.setup

# A terminal holds only so much that is typed ahead, so each line waits for the one before it.
rm -f .results && mkfifo .results
exec 3<>.results 4>&1
{
    echo '. ./.setup; show() { echo "$*" >.results; }; show'
    read -r _ <&3
    while IFS= read -r line; do
        printf '%s\t\001show \n' "$line"
        read -r result <&3
        echo "$result" >&4
    done
    echo exit
} | script --quiet --command "$shell" /dev/null >.screen
! grep -aE '(_sect|_arguments|bash)[a-z_]*:' .screen >&2
