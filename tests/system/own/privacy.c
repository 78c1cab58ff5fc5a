/* What pages and exports give away. */
#include "base/macros.h"
#include "support/command.h"

#define PROGRAM "$PROGRAMS/landmarks --password=hunter2"

/* Whether the secret is in a file, in its gzip, or in the data of a page. Eight bytes before
 * that zlib stream make it look like a gzip. */
static bool holds_secret(const char *path)
{
    return !run("{ zcat -f %s; grep -oP 'class=\"(recording|trace)\">\\K[^<]*' %s |"
                "  base64 -d | cat <(printf '\\37\\213\\10\\0\\0\\0\\0\\0') - | zcat; } "
                "2>/dev/null >plain; grep -aq hunter2 plain",
                path, path)
                .status;
}

static void expect_arguments_on_request(const char *command, const char *path)
{
    run_ok("umask 0; %s -o %s", command, path);
    cr_expect_not(holds_secret(path), "%s", command);
    cr_expect_str_eq(run_ok("stat -c %%a %s", path).out, "600\n", "%s", command);
    run_ok("chmod 644 %s && %s --with-arguments -o %s", path, command, path);
    cr_expect(holds_secret(path), "%s --with-arguments", command);
    cr_expect_str_eq(run_ok("stat -c %%a %s", path).out, "600\n", "%s again", command);
}

Test(privacy, what_is_made_of_a_recording_is_private_and_has_no_arguments)
{
    run_ok("sect record -q -o run.sect sh -c '" PROGRAM "; :'");
    const char *paths[] = {"out.pprof", "out.pftrace", "callgrind.out"};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        expect_arguments_on_request("sect export run.sect", paths[i]);
    expect_arguments_on_request("sect export run.sect --own", "own.pftrace");
    expect_arguments_on_request("sect view run.sect --no-source", "shared.html");
    run_ok("umask 0; sect view run.sect --no-open");
    cr_expect(holds_secret("run.html"));
    cr_expect_str_eq(run_ok("stat -c %%a run.html").out, "600\n");
}

Test(privacy, markdown_for_a_pull_request_has_no_arguments)
{
    run_ok("sect record -q -o run.sect " PROGRAM);
    const char *page = run_ok("sect diff run.sect run.sect --markdown").out;
    assert_contains(page, "- New: `run.sect, of ");
    cr_assert_not(strstr(page, "hunter2"), "%s", page);
}

Test(privacy, what_is_made_of_a_trace_is_private_and_has_no_arguments)
{
    require_tracer();
    run_ok("sect trace -q -o run.trace " PROGRAM);
    expect_arguments_on_request("sect export run.trace", "out.pprof");
    expect_arguments_on_request("sect export run.trace", "callgrind.out");
    expect_arguments_on_request("sect view run.trace --no-source", "shared.html");
}
