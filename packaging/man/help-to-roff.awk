# Turns text in the layout of --help into a man page. The environment gives its name, section,
# summary, date and version, and the related pages as "NAME.SECTION ...".

BEGIN {
    split("\\ - ' ` ^ ~ | \"", plain, " ")
    split("\\e \\- \\(aq \\(ga \\(ha \\(ti |\\: \\(dq", escaped, " ")
    for (i in plain)
        escape_of[plain[i]] = escaped[i]
    name = ENVIRON["name"]
    printf ".TH %s %s %s \"%s\" \"sect manual\"\n.nr HY 0\n.nh\n.ad l\n", roff(toupper(name)),
        ENVIRON["section"], ENVIRON["date"], ENVIRON["version"]
    print ".SH NAME\n" roff(name " - " ENVIRON["summary"])
}

function roff(text,    result, i, character) {
    for (i = 1; i <= length(text); i++) {
        character = substr(text, i, 1)
        result = result (character in escape_of ? escape_of[character] : character)
    }
    return result ~ /^\./ ? "\\&" result : result
}

# What is typed as it stands is bold, and what stands for something else is italic.
function typed(text,    result, word) {
    while (match(text, /[A-Za-z0-9_-][A-Za-z0-9_.-]*[A-Za-z0-9]|[A-Za-z0-9]|--/)) {
        word = substr(text, RSTART, RLENGTH)
        result = result roff(substr(text, 1, RSTART - 1)) \
            (word ~ /^([A-Z]+|flags)$/ ? "\\fI" : "\\fB") roff(word) "\\fR"
        text = substr(text, RSTART + RLENGTH)
    }
    return result roff(text)
}

function start_section(title) {
    if (heading == "Examples")
        print ".EE"
    heading = title
    print ".SH " (title == "Flags" ? "OPTIONS" : toupper(title))
    if (heading == "Examples")
        print ".EX"
    has_text = is_after_blank = 0
}

function print_row(row,    term) {
    sub(/^ +/, "", row)
    term = row
    sub(heading == "Commands" ? " .*" : "  .*", "", term)
    row = substr(row, length(term) + 1)
    sub(/^ +/, "", row)
    print ".TP"
    if (heading == "Commands" && term != "help")
        print ".BR " roff(name "-" term) " (1)"
    else
        print typed(term)
    if (row != "")
        print roff(row)
}

NR == 1 {
    print ".SH SYNOPSIS\n" typed(substr($0, length("usage: ") + 1))
    start_section("Description")
    next
}
/^$/ { is_after_blank = 1; next }
/^[A-Z][a-z]*( [a-z]+)?:$/ { start_section(substr($0, 1, length($0) - 1)); next }

{
    if (heading == "Examples") {
        print roff(substr($0, 3))
    } else if (/^        /) {
        sub(/^ +/, "")
        print roff($0)
    } else if (/^  /) {
        print_row($0)
    } else {
        print (has_text && is_after_blank ? ".PP\n" : "") roff($0)
    }
    has_text = 1
    is_after_blank = 0
}

END {
    start_section("See also")
    count = split(ENVIRON["related"], pages, " ")
    for (i = 1; i <= count; i++) {
        dot = length(pages[i]) - 1
        print ".BR " roff(substr(pages[i], 1, dot - 1)) " (" substr(pages[i], dot + 1) ")" \
            (i < count ? "," : "")
    }
}
