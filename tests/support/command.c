#include "support/command.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <ftw.h>
#include <linux/securebits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/array.h"
#include "config.h"

enum { TIME_LIMIT_MS = 120000, MAX_COMMAND = 16384 };

static arena results;
static ARRAY(json_t *) documents;
static char *scratch;

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    remove(path);
    return 0;
}

static void remove_scratch(void)
{
    if (getenv("KEEP_SCRATCH"))
        fprintf(stderr, "kept %s\n", scratch);
    else
        nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

void enter_scratch(void)
{
    if (scratch)
        return;
    scratch = arena_format(&results, "%s/sect-test-XXXXXX", getenv("TMPDIR") ?: "/tmp");
    cr_assert(mkdtemp(scratch) && chdir(scratch) == 0, "cannot make %s", scratch);
    atexit(remove_scratch);

    const char *build = getenv("TESTED_BUILD") ?: BUILD_DIRECTORY;
    setenv("PATH", arena_format(&results, "%s/bin:%s", build, getenv("PATH")), true);
    unsetenv("DEBUGINFOD_URLS"); /* No test may reach a server that it did not start. */
    setenv("AGENT", arena_format(&results, "%s/lib/libsect.so", build), true);
    setenv("PROGRAMS", arena_format(&results, "%s/tests/programs", build), true);
    setenv("SOURCE", SOURCE_DIRECTORY, true);
    setenv("BUILD", build, true);
}

void allow_local_mpi(void)
{
    enter_scratch();
    const char *variables[][2] = {
        {"OMPI_ALLOW_RUN_AS_ROOT", "1"},
        {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
        {"OMPI_MCA_rmaps_base_oversubscribe", "1"},
        {"OMPI_MCA_oob_tcp_if_include", "lo"},
        {"OMPI_MCA_pml", "ob1"},
        {"OMPI_MCA_btl", "self,vader"},
        {"OMPI_MCA_orte_tmpdir_base", scratch},
    };
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++)
        setenv(variables[i][0], variables[i][1], true);
}

static bool keeps_capabilities;

void keep_capabilities(void)
{
    keeps_capabilities = true;
}

static void become_command(const char *command, bool stops_at_failure, int out, int err)
{
    setpgid(0, 0);
    dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
    dup2(out, STDOUT_FILENO);
    dup2(err, STDERR_FILENO);
    closefrom(STDERR_FILENO + 1);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    /* Root loses its capabilities at exec, and the kernel then treats it as any other user. */
    if (!keeps_capabilities)
        prctl(PR_SET_SECUREBITS, SECBIT_NOROOT);
    execlp("bash", "bash", stops_at_failure ? "-e" : "+e", "-O", "inherit_errexit", "-o",
           "pipefail", "-c", command, NULL);
    _exit(127);
}

static const char *take_output(int file)
{
    size_t size = (size_t)lseek(file, 0, SEEK_END);
    char *bytes = arena_allocate(&results, size + 1, 1);
    cr_assert_eq(pread(file, bytes, size, 0), (ssize_t)size);
    close(file);
    return bytes;
}

/* Waits without reaping, so that the process group is still ours to end. */
static bool ends_in_time(pid_t child)
{
    enum { STEP_MS = 2 };
    for (int waited_ms = 0; waited_ms < TIME_LIMIT_MS; waited_ms += STEP_MS) {
        siginfo_t ended = {0};
        waitid(P_PID, (id_t)child, &ended, WEXITED | WNOHANG | WNOWAIT);
        if (ended.si_pid)
            return true;
        usleep(STEP_MS * 1000);
    }
    return false;
}

static outcome execute(bool must_succeed, const char *format, va_list arguments)
{
    enter_scratch();
    char *command = arena_allocate(&results, MAX_COMMAND, 1);
    cr_assert_lt(vsnprintf(command, MAX_COMMAND, format, arguments), MAX_COMMAND);

    int out = memfd_create("out", 0), err = memfd_create("err", 0), status;
    fcntl(out, F_SETFL, O_APPEND);
    fcntl(err, F_SETFL, O_APPEND);
    pid_t child = fork();
    cr_assert_geq(child, 0);
    if (child == 0)
        become_command(command, must_succeed, out, err);
    bool in_time = ends_in_time(child);
    kill(-child, SIGKILL);
    struct rusage usage;
    wait4(child, &status, 0, &usage);

    outcome result = {command, WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                      take_output(out), take_output(err), usage.ru_maxrss};
    cr_assert(in_time, "timed out: %s\n%s", command, result.err);
    cr_assert(!must_succeed || !result.status, "status %d from: %s\n%s", result.status, command,
              result.err);
    return result;
}

#define EXECUTE(must_succeed, format)                                                              \
    ({                                                                                             \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        outcome executed = execute(must_succeed, format, arguments);                               \
        va_end(arguments);                                                                         \
        executed;                                                                                  \
    })

outcome run(const char *format, ...)
{
    return EXECUTE(false, format);
}

outcome run_ok(const char *format, ...)
{
    return EXECUTE(true, format);
}

json_t *run_json(const char *format, ...)
{
    outcome result = EXECUTE(true, format);
    json_error_t error;
    json_t *document = json_loads(result.out, 0, &error);
    cr_assert(document, "bad JSON (%s) from: %s\n%.2000s", error.text, result.command, result.out);
    return *array_push(&documents, document);
}

void require_program(const char *program)
{
    if (run("command -v %s", program).status)
        cr_skip_test("%s is not installed", program);
}

void require_tracer(void)
{
    if (!*VALGRIND_LAUNCHER)
        cr_skip_test("sect was built without Valgrind");
}

void assert_refused(outcome result, int status, const char *cause)
{
    cr_assert_eq(result.status, status, "status %d, not %d, from: %s\n%s", result.status, status,
                 result.command, result.err);
    const char *newline = strchr(result.err, '\n');
    cr_assert(!fnmatch("sect?(-+([a-z])): *", result.err, FNM_EXTMATCH) && newline && !newline[1],
              "not one line of ours:\n%s", result.err);
    assert_contains(result.err, cause);
}
