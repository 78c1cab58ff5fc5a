# Reads the list of commands and then flags.md, and prints what help_flags.awk should have.
# A row's first cell has flags and choices, and its second commands: "mem" is all those of sect-mem.
function print_row(command,    cell, flag, word) {
    for (cell = cells[2]; match(cell, /`[^`]*`/); cell = substr(cell, end)) {
        end = RSTART + RLENGTH
        word = substr(cell, RSTART + 1, RLENGTH - 2)
        sub(/ .*/, "", word)
        if (word ~ /^-/)
            flag = word
        print command "\t" (word ~ /^-/ ? word : flag "=" word)
    }
}

NR == FNR { commands[$0]; next }

/^\| `-/ {
    gsub(/\\\|/, "/")
    split($0, cells, / *\| */)
    for (count = split(cells[3], names, /, /); count; count--) {
        known = 0
        for (command in commands)
            if (index(command " ", names[count] " ") == 1) {
                print_row(command)
                known = 1
            }
        if (!known)
            print_row(names[count])
    }
}
