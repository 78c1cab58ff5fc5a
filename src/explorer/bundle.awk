# Prints an HTML file with its style sheets and its ES modules inside it.
#
# Each module becomes a function that runs after those it imports. That is enough for the forms
# used here: 'import { a, b } from' a relative path, and 'export' before a declaration.

BEGIN {
    root = ARGV[1]
    sub(/[^\/]*$/, "", root)
}

/^ *<link rel="stylesheet"/ {
    print "<style>"
    path = root between($0, "href=\"", "\"")
    while (read(path))
        print line
    print "</style>"
    next
}

/^ *<script type="module" src=/ {
    print "<script type=\"module\">\nconst modules = {};"
    print_module(between($0, "src=\"", "\""))
    print "</script>"
    next
}

{ print }

function die(message) {
    print "bundle.awk: " message >"/dev/stderr"
    exit 1
}

function read(path,  status) {
    if ((status = getline line <path) < 0)
        die("cannot read " path)
    return status
}

function between(text, before, after) {
    text = substr(text, index(text, before) + length(before))
    return substr(text, 1, index(text, after) - 1)
}

function resolve(importer, relative) {
    sub(/[^\/]*$/, "", importer)
    sub(/^\.\//, "", relative)
    while (sub(/^\.\.\//, "", relative))
        sub(/[^\/]*\/$/, "", importer)
    return importer relative
}

function print_module(name,  body, exported, statement, imported, words) {
    if (state[name] == "open")
        die(name " imports itself, by way of others")
    if (state[name] == "printed")
        return
    state[name] = "open"
    while (read(root name)) {
        if (line ~ /^import /) {
            for (statement = line; statement !~ /;$/ && read(root name);)
                statement = statement line
            imported = resolve(name, between(statement, "'", "'"))
            print_module(imported)
            line = "const {" between(statement, "{", "}") "} = modules['" imported "'];"
        } else if (sub(/^export /, "", line)) {
            split(line, words, /[ (]/)
            exported = exported words[words[1] == "async" ? 3 : 2] ", "
        }
        body = body line "\n"
    }
    state[name] = "printed"
    print "modules['" name "'] = (() => {\n" body "return { " exported "};\n})();"
}
