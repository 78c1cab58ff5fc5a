/* A little of everything that the agent takes part in: threads, markers, a signal stack, fork, exec
 * and exit. With FAIL_ALLOCATION=N its allocator refuses the Nth request before main(), when only
 * the agent makes any, and with FAIL_ALLOCATION=N+ all from that one on. */
#include <malloc.h>
#include <sect.h>

#include "hazards/hazard.h"

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);
void __libc_free(void *block);

static bool in_main;
static size_t just_freed; /* No allocator refuses what it has just been given back. */

static bool refuses(size_t size)
{
    static long requests;
    bool is_at_hand = size <= just_freed;
    just_freed = 0;
    char *rest = in_main || is_at_hand ? NULL : getenv("FAIL_ALLOCATION");
    if (!rest)
        return false;
    long first = strtol(rest, &rest, 10);
    if (++requests < first || (requests > first && *rest != '+'))
        return false;
    close(creat("failed", 0600));
    errno = ENOMEM;
    return true;
}

void *malloc(size_t size)
{
    return refuses(size) ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    return refuses(count * size) ? NULL : __libc_calloc(count, size);
}

void *realloc(void *old, size_t size)
{
    return refuses(size) ? NULL : __libc_realloc(old, size);
}

void free(void *block)
{
    if (!in_main)
        just_freed = malloc_usable_size(block);
    __libc_free(block);
}

static void *step(void *name)
{
    SECT_PHASE(name);
    sect_counter("steps", 1);
    errno = EDOM;
    work(100);
    CHECK(errno == EDOM);
    puts(name);
    return name;
}

static void on_signal(int number)
{
    CHECK(number == SIGURG && write(STDOUT_FILENO, "signal\n", 7) == 7);
}

static void take_a_signal(void)
{
    static char memory[1 << 16];
    stack_t own = {.ss_sp = memory, .ss_size = sizeof memory}, old;
    CHECK(sigaltstack(&own, &old) == 0 && old.ss_flags == SS_DISABLE);
    handle_signal(SIGURG, on_signal, SA_ONSTACK);
    CHECK(raise(SIGURG) == 0);
}

static void check_low_descriptors_are_free(void)
{
    for (int number = STDERR_FILENO + 1; number < STDERR_FILENO + 4; number++)
        CHECK(fcntl(number, F_GETFD) < 0);
}

int main(int count, char **arguments)
{
    CHECK(errno == 0);
    in_main = true;
    CHECK(getsid(0) >= 0); /* Tells fail_call that the agent's start is over. */
    check_low_descriptors_are_free();
    if (count > 1) {
        step("after exec");
        return 7;
    }
    CHECK(join_thread(start_thread(step, "thread")));
    check_low_descriptors_are_free();
    pid_t child = fork();
    if (child == 0)
        _exit(!step("child"));
    wait_for_success(child);
    take_a_signal();
    CHECK(execl("missing", "missing", NULL) < 0 && errno == ENOENT);
    return execl(SELF, arguments[0], "again", NULL);
}
