/* Runs shell commands for a test, as an unprivileged user would, in the test's own empty directory.
 *
 * Commands find `sect` on PATH, and these in their environment:
 *   $AGENT     libsect.so            $PROGRAMS  what make built from tests/programs/
 *   $SOURCE    the source tree       $BUILD     the build directory, or $TESTED_BUILD
 *
 * Results live until the test ends. The directory is removed then, unless KEEP_SCRATCH is set. */
#pragma once

#include <criterion/criterion.h>
#include <jansson.h>
#include <stdbool.h>
#include <string.h>

typedef struct {
    const char *command;
    int status; /* The exit status, or 128 plus the signal that ended it. */
    const char *out, *err;
    long peak_kib; /* The resident memory of its largest process. */
} outcome;

#define FORMATTED __attribute__((format(printf, 1, 2)))

/* Runs a command with bash. The test fails if that takes more than two minutes. */
outcome run(const char *format, ...) FORMATTED;

/* The same under `set -e`, and the test fails unless the status is 0. Beware that the shell still
 * lets `a` fail in `a && b; c` and in `a & wait`. */
outcome run_ok(const char *format, ...) FORMATTED;

/* The same, and gives the output as JSON. */
json_t *run_json(const char *format, ...) FORMATTED;

/* Makes the test's directory current, for tests that touch files before they run anything. */
void enter_scratch(void);

/* For a test that mounts in a user namespace. The kernel lets an ordinary user do that, but not a
 * root who has dropped its capabilities. */
void keep_capabilities(void);

/* Lets Open MPI run as root and with more ranks than cores, and keeps it to shared memory, loopback
 * and the test's directory. */
void allow_local_mpi(void);

/* Skips the test, with the reason, unless `program` is on PATH. */
void require_program(const char *program);

/* Skips the test if sect was built without Valgrind. */
void require_tracer(void);

/* Fails the test unless the command ended with `status` and one line on stderr, which starts with
 * the program's name and holds `cause`. */
void assert_refused(outcome result, int status, const char *cause);

#define assert_contains(string, part)                                                              \
    do {                                                                                           \
        const char *string_ = (string), *part_ = (part);                                           \
        cr_assert(strstr(string_, part_), "no '%s' in:\n%s", part_, string_);                      \
    } while (0)
