# Reads one command's --help, and prints its flags, their letters and their choices.
/^Flags:/, /^$/ {
    if ($0 !~ /^  (-[A-Za-z],|   ) --/ || /--(help|version) /)
        next
    at = 1
    if ($1 !~ /^--/)
        print command "\t" substr($(at++), 1, 2)
    print command "\t" $at
    if ($(at + 1) ~ /^[a-z0-9-]+(\|[a-z0-9-]+)+$/)
        for (count = split($(at + 1), choices, "|"); count; count--)
            print command "\t" $at "=" choices[count]
}
