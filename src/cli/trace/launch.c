#include "cli/trace/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/array.h"
#include "base/macros.h"
#include "cli/common/preload.h"
#include "config.h"
#include "format/wire.h"

#define INSTALL_ADVICE "install valgrind and pkg-config (valgrind-devel too, on Fedora)"

const char *trace_launch_find_tool(arena *memory, failure *why)
{
    char folder[PATH_MAX];
    if (!*VALGRIND_LAUNCHER)
        fail(why, "this sect was built without Valgrind, which tracing needs: " INSTALL_ADVICE
                  ", then run ./configure && make again");
    else if (access(VALGRIND_LAUNCHER, X_OK))
        fail(why, "cannot run %s (%s), which tracing needs: install valgrind", VALGRIND_LAUNCHER,
             strerror(errno));
    else if (!preload_find_part("libexec/sect", folder, why))
        return NULL;
    else if (access(arena_format(memory, "%s/sect-" VALGRIND_PLATFORM, folder), X_OK))
        fail(why,
             "cannot run the tracer in %.512s (%s): keep bin/ and libexec/ together, or reinstall",
             folder, strerror(errno));
    else
        return preload_plain_path(memory, arena_format(memory, "%s", folder), why);
    return NULL;
}

bool trace_launch_check(const program *target, failure *why)
{
    if (target->stops_valgrind)
        *why = target->obstacle;
    return !target->stops_valgrind;
}

/* Left to itself, Valgrind gives the main thread at most 16 MiB. */
static uint64_t main_stack_bytes(void)
{
    struct rlimit limit = {8 << 20, 0};
    getrlimit(RLIMIT_STACK, &limit);
    return MAX(MIN(limit.rlim_cur, 1ULL << 30), 1 << 20);
}

/* Duplicates a descriptor to above stderr, without close-on-exec. The program may have been started
 * with 0 to 2 closed. */
static int hand_over(int descriptor)
{
    return descriptor < 0 ? -1 : fcntl(descriptor, F_DUPFD, STDERR_FILENO + 1);
}

void trace_launch_execute(const char *tool_folder, const char *directory, int packer,
                          char **arguments, failure *why)
{
    arena memory = {0};
    const char *log_path = arena_format(&memory, "%s/" TRACE_LOG_FILE, directory);
    int log = hand_over(open(log_path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0600));
    packer = log < 0 ? -1 : hand_over(packer);
    const char *options[] = {
        VALGRIND_LAUNCHER,
        "--tool=sect",
        "--command-line-only=yes",
        "--quiet",
        "--vgdb=no",
        "--trace-children=yes",
        "--fair-sched=try",
        "--max-threads=2048",
        arena_format(&memory, "--main-stacksize=%" PRIu64, main_stack_bytes()),
        arena_format(&memory, WIRE_LOG_OPTION "%d", log),
        arena_format(&memory, WIRE_SOCKET_OPTION "%d", packer),
        "--",
    };
    ARRAY(const char *) words = {0};
    for (size_t i = 0; i < COUNT_OF(options); i++)
        array_push(&words, options[i]);
    do
        array_push(&words, *arguments);
    while (*arguments++);
    if (packer >= 0 && setenv("VALGRIND_LIB", tool_folder, true) == 0)
        execv(VALGRIND_LAUNCHER, (char **)words.items);
    fail(why, "cannot start Valgrind (%s): check ulimit -n and -v, and the output's disk",
         strerror(errno));
    unlink(log_path);
    array_free(&words);
    arena_free(&memory);
}
