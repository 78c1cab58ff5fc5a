/* Text that never ends, and things that are not files. */
#include "system/limits/capped.h"

#define WITH_TABLE "sect-paths cache $SOURCE/tests/fixtures/trace-1 --table "

Test(limits_text, endless_steps_and_blanks)
{
    assert_refused_capped("over 16 MiB with no end of a token",
                          "tr '\\0' a </dev/zero | sect-paths hot -");
    assert_refused_capped("no end of a token", "yes '' | sect-paths hot -");
    assert_refused_capped("no end of a line",
                          "yes 'a ' | tr -d '\\n' | sect-paths hot - --grain line");
    run_ok(CAP "{ head -c 16M /dev/zero | tr '\\0' a; echo; } | sect-paths find - --step b");
}

Test(limits_text, more_steps_than_memory)
{
    assert_refused(run("ulimit -v 65536 -t 10; yes | sect-paths hot -"), 1, "out of memory");
    assert_refused_capped("limit of 2 GB", "truncate -s 1T huge && sect-paths hot huge");
}

Test(limits_text, devices_and_directories)
{
    assert_refused_capped("NUL byte", "sect-paths hot /dev/zero");
    assert_refused_capped("not a trace or a recording", "sect-paths hot .");
    assert_refused_capped("over 64 KiB", WITH_TABLE "/dev/zero");
    assert_refused_capped("is a directory", WITH_TABLE ".");
}

Test(limits_text, pipe_without_a_writer)
{
    run_ok("mkfifo pipe");
    outcome both =
        run(CAP "sect-paths hot pipe 2>said & " WITH_TABLE "pipe; s=$?; wait $! || exit $s");
    assert_refused(both, 1, "nothing writes to");
    assert_contains(run_ok("cat said").out, "nothing writes to");
}

Test(limits_text, pipe_with_a_slow_writer_is_read_whole)
{
    json_t *found = run_json("sect-paths find <(sleep 3.5; echo a b a b) --pattern 'a b' --json");
    cr_assert_eq(json_integer_value(json_object_get(found, "symbols")), 4);
}

#define WITH_METRIC "sect timeline $SOURCE/tests/fixtures/recording-1 --metric "

Test(limits_text, metrics_too_deep_or_too_long)
{
    assert_refused_capped("nest 32 deep", WITH_METRIC "$(printf '(%%.0s' {1..900})");
    assert_refused_capped("1000 bytes", WITH_METRIC "$(printf '1+%%.0s' {1..50000})1");
}
