#include "cli/common/machine.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "perf/counter_plan.h"

static int open_and_close(const struct perf_event_attr *attributes)
{
    int descriptor = (int)syscall(SYS_perf_event_open, attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (descriptor < 0)
        return errno;
    close(descriptor);
    return 0;
}

/* Under a seccomp filter a child asks, since the filter may kill for it. That gives ENOSYS. */
static int try_attributes(const struct perf_event_attr *attributes)
{
    if (prctl(PR_GET_SECCOMP) <= 0)
        return open_and_close(attributes);
    sighandler_t action = signal(SIGCHLD, SIG_DFL); /* Ignoring it discards the status. */
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_DUMPABLE, 0);
        _exit(open_and_close(attributes));
    }
    int status = 0;
    bool has_exited = child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status);
    signal(SIGCHLD, action);
    return has_exited ? WEXITSTATUS(status) : ENOSYS;
}

uint32_t machine_harmless_filters(void)
{
    struct perf_event_attr task_clock = {.type = PERF_TYPE_SOFTWARE,
                                         .size = sizeof task_clock,
                                         .config = PERF_COUNT_SW_TASK_CLOCK,
                                         .exclude_kernel = true};
    if (prctl(PR_GET_SECCOMP) <= 0 || try_attributes(&task_clock) == ENOSYS)
        return 0;
    uint32_t count = 1; /* Linux counts them from 5.9 on. */
    char line[256], label[] = "Seccomp_filters:";
    FILE *status = fopen("/proc/self/status", "re");
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, label, strlen(label)) == 0)
            count = (uint32_t)strtoul(line + strlen(label), NULL, 10);
    if (status)
        fclose(status);
    return count;
}

int machine_try_event(const event *which, event_use use)
{
    enum { ANY_PERIOD = 1000000 };
    struct perf_event_attr attributes = event_attributes(which);
    attributes.disabled = true;
    attributes.sample_period = use == USE_SAMPLING ? ANY_PERIOD : 0;
    return try_attributes(&attributes);
}

bool machine_read_number(const char *path, long *number)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    char line[32], *end = line;
    if (fgets(line, sizeof line, file))
        *number = strtol(line, &end, 10);
    fclose(file);
    return end > line;
}

static bool is_virtual(void)
{
#ifdef __x86_64__
    enum { HYPERVISOR_BIT = 31 };
    unsigned a, b, c, d;
    return __get_cpuid(1, &a, &b, &c, &d) && c >> HYPERVISOR_BIT;
#else
    return access("/sys/hypervisor/type", F_OK) == 0;
#endif
}

static bool is_container(void)
{
    return !access("/.dockerenv", F_OK) || !access("/run/.containerenv", F_OK) ||
           getenv("container") || getenv("KUBERNETES_SERVICE_HOST");
}

static machine_refusal explain_denial(int error)
{
    enum { LAST_OPEN_LEVEL = 2 };
    long level = 0;
    if (!machine_read_number("/proc/sys/kernel/perf_event_paranoid", &level) && error == ENOSYS)
        return (machine_refusal){"this kernel has no perf events",
                                 "boot a kernel built with CONFIG_PERF_EVENTS"};
    /* The kernel's own check gives EACCES; filters mostly give EPERM or ENOSYS. */
    if (error == EACCES && level > LAST_OPEN_LEVEL)
        return (machine_refusal){"kernel.perf_event_paranoid is above 2",
                                 "sudo sysctl kernel.perf_event_paranoid=2"};
    if (prctl(PR_GET_SECCOMP) <= 0)
        return (machine_refusal){"a security policy denies perf_event_open",
                                 "allow perf_event in the SELinux or sandbox policy"};
    if (is_container())
        return (machine_refusal){"the container's seccomp filter denies perf_event_open",
                                 "start the container with --cap-add PERFMON"};
    return (machine_refusal){"a seccomp filter denies perf_event_open",
                             "allow perf_event_open in the service or sandbox that started sect"};
}

machine_refusal machine_explain(const event *which, int error)
{
    if (error == EACCES || error == EPERM || error == ENOSYS)
        return explain_denial(error);
    if (error == EMFILE || error == ENFILE)
        return (machine_refusal){event_explain_error(error), "raise ulimit -n"};
    if (which->kind == EVENT_HARDWARE && !counter_plan_has_pmu(&counter_real_kernel)) {
        if (is_virtual())
            return (machine_refusal){"this virtual machine has no hardware counters",
                                     "turn on the hypervisor's virtual PMU, or use bare metal"};
        return (machine_refusal){"the kernel offers no hardware counters",
                                 "use a kernel or hypervisor that supports this processor's PMU"};
    }
    bool only_counts = machine_try_event(which, USE_COUNTING) == 0;
    return (machine_refusal){only_counts ? "it can be counted, but not sampled"
                                         : event_explain_error(error),
                             "choose another from 'sect events'"};
}
