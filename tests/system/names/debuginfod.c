/* Debug files from a debuginfod server that the test starts on loopback. */
#include <arpa/inet.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "system/names/project.h"

/* Takes a free port, and points DEBUGINFOD_URLS at it. Gives the socket, which is only bound. */
static int take_port(void)
{
    struct sockaddr_in address = {AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int bound = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    cr_assert(!bind(bound, (void *)&address, size) && !getsockname(bound, (void *)&address, &size));
    char url[64];
    snprintf(url, sizeof url, "http://127.0.0.1:%d", ntohs(address.sin_port));
    run_ok("echo 'export no_proxy=127.0.0.1 DEBUGINFOD_URLS=%s DEBUGINFOD_CACHE_PATH=$PWD/cache' "
           "> settings",
           url);
    return bound;
}

/* The recorded program is stripped, and served/ has the whole one. */
static void record_stripped(void)
{
    require_program("debuginfod");
    project_build("-Wl,--build-id");
    run_ok("mkdir served && cp project/app served && strip project/app");
    project_record();
}

/* Runs commands while Debian's server runs. $server is its pid. */
static outcome run_with_server(const char *commands)
{
    close(take_port());
    return run_ok(
        ". ./settings; port=${DEBUGINFOD_URLS##*:}\n"
        "DEBUGINFOD_URLS= LD_PRELOAD=$PROGRAMS/libloopback_only.so "
        "debuginfod -p $port -d $PWD/index -F served >log 2>&1 & server=$!\n"
        "trap 'kill -KILL $server' EXIT; disown\n"
        "until DEBUGINFOD_CACHE_PATH=$(mktemp -dp .) debuginfod-find debuginfo project/app "
        "&>/dev/null; do kill -0 $server; sleep 0.1; done\n%s",
        commands);
}

Test(debuginfod, serves_lines_binaries_and_sources_and_then_the_cache_does)
{
    record_stripped();
    outcome served =
        run_with_server("sect report run --by line; rm project/app; "
                        "sect annotate run twin --disassemble >listing; sect pack -q run");
    assert_contains(served.out, "spin.h:");
    cr_assert_str_empty(served.err, "%s", served.err);
    assert_contains(run_ok("cat listing").out, "ret");
    run_ok("mv run/pack pack");
    assert_contains(run_ok(". ./settings; sect report run --by line").out, "spin.h:");
    cr_assert_null(strstr(run_ok("sect report run --by line").out, "spin.h:"));
    assert_contains(run_ok("mv pack run; sect report run --by line").out, "spin.h:");
}

Test(debuginfod, a_source_that_is_not_here_comes_from_the_server)
{
    record_stripped();
    outcome listing = run_with_server("sect annotate run spin --source-map $PWD=/nowhere");
    assert_contains(listing.out, "the shared line");
}

Test(debuginfod, a_slow_server_costs_one_time_limit_and_spoils_no_later_try)
{
    record_stripped();
    outcome tries =
        run_with_server("kill -STOP $server; DEBUGINFOD_TIMEOUT=1 sect report run --by line >slow\n"
                        "kill -CONT $server; sect report run --by line");
    assert_contains(tries.err, "server was too slow");
    cr_assert_eq(strchr(tries.err, '\n')[1], '\0', "%s", tries.err);
    assert_contains(run_ok("cat slow").out, "app+0x");
    assert_contains(tries.out, "spin.h:");
}

Test(debuginfod, a_server_that_is_down_gives_one_warning)
{
    record_stripped();
    take_port();
    outcome report = run_ok(". ./settings; sect report run");
    assert_contains(report.out, "app+0x");
    assert_contains(report.err, "Connection refused");
    cr_assert_eq(strchr(report.err, '\n')[1], '\0', "%s", report.err);
}

Test(debuginfod, the_summary_at_exit_asks_no_server)
{
    require_program("debuginfod");
    project_build("-s");
    int server = take_port();
    cr_assert_eq(listen(server, 8), 0);
    run_ok(". ./settings; sect record -o run project/app " PROJECT_ROUNDS
           "; LD_PRELOAD=$AGENT project/app " PROJECT_ROUNDS);
    struct pollfd connection = {.fd = server, .events = POLLIN};
    cr_assert_eq(poll(&connection, 1, 0), 0);
    run_ok(". ./settings; DEBUGINFOD_TIMEOUT=1 sect report run");
    cr_assert_eq(poll(&connection, 1, 0), 1);
}
