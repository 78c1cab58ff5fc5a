# Adds up TAP files from Criterion and Node.js, and lists what failed and why tests were skipped.
# Fails if a test did, or if there was none.

# This is how Criterion lists the tests that a filter left out.
/# SKIP test was skipped$/ { next }

/^ok .*# SKIP / {
    skipped++
    reason = $0
    sub(/.*# SKIP /, "", reason)
    print "skipped " test_name() ": " reason
    next
}

/^ok / { passed++ }

/^not ok / {
    failed++
    print "FAILED " test_name()
}

function test_name(  name) {
    name = $0
    sub(/^(not )?ok ([0-9]+ )?- /, "", name)
    sub(/ +(# SKIP .*|\([0-9.]+s\))$/, "", name)
    sub(/::/, "/", name)
    return name " (" FILENAME ")"
}

END {
    if (passed + failed + skipped == 0)
        print "no test has that name: build/tests/unit and build/tests/system take --list"
    printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped
    exit failed > 0 || passed + skipped == 0
}
