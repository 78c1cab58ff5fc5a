/* Pieces of shell that drive tests/programs/attach/service.c, and the check of its recording. */
#pragma once

#include "support/truth.h"

#define SERVICE_SECONDS 0.1

/* It tells work that is counted once from work that is counted twice or not at all. A fork can add
 * tens of milliseconds to its thread, and from outside the kernel's part is known only by ticks. */
#define SERVICE_MARGIN (SERVICE_SECONDS / 2)

#define SERVICE "$PROGRAMS/attach/service 0.1 $PROGRAMS/attach/liblate.so"

#define AWAIT(condition) "until " condition "; do sleep 0.02; done; "

/* The command reads descriptor 3, and is $pid. */
#define START(command)                                                                             \
    "mkfifo in; " command " <in >truth 2>err & pid=$!; exec 3>in; " AWAIT("grep -qs ready err")
#define ATTACH_BY(prefix, flags)                                                                   \
    prefix " sect record -o rec " flags                                                            \
           " 2>said 3>&- & sect=$!; " AWAIT("grep -qs Ctrl-C said || ! kill -0 $sect")
#define ATTACH ATTACH_BY("", "-p $pid")
/* Until a look has found the service waiting, which Yama forbids. */
#define AWAIT_LOOK                                                                                 \
    AWAIT("grep -qs '[1-9]' /proc/sys/kernel/yama/ptrace_scope || "                                \
          "sect report rec --cost wait --json | grep -q await_request")
#define WORK "echo >&3; " AWAIT("grep -qs ']}' truth")
#define INTERRUPT "kill -INT $sect; wait $sect; "
#define FINISH "exec 3>&-; wait $pid; "

/* Rings that are much smaller lose samples or cut stacks. */
static inline void require_sampling_from_outside(void)
{
    require_perf_events();
    if (run("test $(ulimit -l) = unlimited || test $(ulimit -l) -ge $((2048 * $(nproc)))").status)
        cr_skip_test("too little memory may be locked here");
}

static inline bool has_yama(void)
{
    return run("grep -qs '[1-9]' /proc/sys/kernel/yama/ptrace_scope").status == 0;
}

static inline void assert_ran_once(const json_t *report, const char *function)
{
    assert_near(number_of(row_named(report, function), "total"), SERVICE_SECONDS, SERVICE_MARGIN,
                function);
}

static inline json_t *assert_service_is_whole(void)
{
    static const char *const functions[] = {"in_old_thread", "in_new_thread", "in_old_child",
                                            "in_new_child"};
    json_t *report = truth_report("");
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
        assert_ran_once(report, functions[i]);
    cr_assert_geq(number_of(report, "whole_stacks"), 0.98);
    return report;
}

static inline const char *text_of(const json_t *report, const char *field)
{
    return json_dumps(json_object_get(report, field), 0);
}
