#include "agent/sample/trigger.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include "agent/process.h"
#include "agent/signals/handler.h"
#include "agent/signals/ownership.h"

/* Real-time signals queue up, and when the user's queue is full the kernel sends SIGIO in place of
 * an event's. So the event may have this many pending, and the queue must be far longer. */
enum { MOST_PENDING = 4, SHORTEST_QUEUE = 1024 };

/* The kernel's siginfo for a perf event's SIGTRAP, which the C library does not declare. */
enum { CODE_PERF_TRAP = 6, TRAP_WAS_BLOCKED = 1 };
#define TRAP_MARK 0x5ec75ec7 /* Tells our events' traps from the program's. */

typedef struct __attribute__((may_alias)) {
    int number, error, code;
    void *address;
    unsigned long data;
    uint32_t type, flags;
} trap_details;

/* They outlive the events, as a signal on its way may. The events before may even live on, in a
 * duplicate or in a child that has yet to exec. */
static _Thread_local int numbers[MAX_CORE_KINDS], earlier_numbers[MAX_CORE_KINDS];

/* Sets sigtrap, remove_on_exec and sig_data by their places, since the headers that we are built
 * with may be older than the kernel that we run on. */
static int open_with_trap(descriptor *part, const struct perf_event_attr *attributes, bool traps)
{
    enum { FLAGS_WORD = 5, REMOVE_ON_EXEC_BIT = 36, SIGTRAP_BIT = 37, SIG_DATA_WORD = 15 };
    union {
        uint64_t words[SIG_DATA_WORD + 1];
        struct perf_event_attr known;
    } whole = {0};
    whole.known = *attributes;
    if (traps) {
        whole.known.size = sizeof whole;
        whole.words[FLAGS_WORD] |= 1ULL << REMOVE_ON_EXEC_BIT | 1ULL << SIGTRAP_BIT;
        whole.words[SIG_DATA_WORD] = TRAP_MARK;
    }
    return descriptor_open_event(part, &whole.known, -1);
}

static int open_part(descriptor *part, const event *which, uint64_t period, int signal)
{
    struct perf_event_attr attributes = event_attributes(which);
    attributes.sample_period = signal == ONLY_COUNTS ? 0 : period;
    attributes.disabled = true;
    attributes.pinned = which->kind == EVENT_HARDWARE; /* It never waits for a turn. */
    return open_with_trap(part, &attributes, signal == SIGTRAP);
}

static bool aim_signal(int file, int signal)
{
    struct f_owner_ex owner = {F_OWNER_TID, (pid_t)sys(gettid)};
    return !sys(fcntl, file, F_SETOWN_EX, &owner) && !sys(fcntl, file, F_SETSIG, signal) &&
           !sys(fcntl, file, F_SETFL, O_ASYNC);
}

/* A kind of core that lacks the event is left out, unless all do. */
int trigger_open(trigger *opened, uint64_t period, int signal)
{
    trigger_close(opened);
    if (signal == RESERVED_SIGNAL)
        handler_take_reserved();
    int error = -ENOENT;
    for (unsigned kind = 0; kind < process.kinds.count; kind++) {
        event encoded;
        descriptor *part = &opened->parts[opened->count];
        if (!core_kinds_encode(&process.kinds, kind, &process.event, &encoded))
            continue;
        error = open_part(part, &encoded, period, signal);
        if (error == -EMFILE)
            return error;
        if (error)
            continue;
        unsigned index = opened->count++;
        if (signal == SIGTRAP || signal == ONLY_COUNTS)
            continue;
        if (part->number != numbers[index])
            earlier_numbers[index] = numbers[index];
        numbers[index] = part->number;
        if (!aim_signal(part->number, signal))
            return -EBADF;
    }
    opened->signal = opened->count ? signal : 0;
    return opened->count ? 0 : error;
}

/* Makes the same system call on every part, with `file` as its descriptor. True if all succeed. */
#define ON_EACH_PART(opened, call)                                                                 \
    ({                                                                                             \
        bool succeeded = true;                                                                     \
        for (unsigned part = 0; part < (opened)->count; part++) {                                  \
            int file = descriptor_check(&(opened)->parts[part]);                                   \
            succeeded &= file >= 0 && (call) == 0;                                                 \
        }                                                                                          \
        succeeded;                                                                                 \
    })

/* This enables it too. */
static bool limit_pending(trigger *opened)
{
    opened->is_limited = true;
    return ON_EACH_PART(opened, sys(ioctl, file, PERF_EVENT_IOC_REFRESH, MOST_PENDING));
}

int trigger_enable(trigger *opened)
{
    if (opened->signal == RESERVED_SIGNAL && !opened->is_limited
            ? !limit_pending(opened)
            : !ON_EACH_PART(opened, sys(ioctl, file, PERF_EVENT_IOC_ENABLE, 0)))
        return -EBADF;
    /* A pinned event that found no free counter reads as empty. */
    uint64_t count;
    return process.event.kind == EVENT_HARDWARE && !trigger_read(opened, &count) ? -EBUSY : 0;
}

void trigger_disable(trigger *opened)
{
    ON_EACH_PART(opened, sys(ioctl, file, PERF_EVENT_IOC_DISABLE, 0));
}

void trigger_close(trigger *opened)
{
    opened->signal = 0;
    for (unsigned i = 0; i < MAX_CORE_KINDS; i++)
        descriptor_close(&opened->parts[i]);
    opened->count = 0;
    opened->is_limited = false;
}

bool trigger_is_intact(trigger *opened)
{
    return ON_EACH_PART(opened, 0);
}

bool trigger_set_period(trigger *opened, uint64_t period)
{
    return ON_EACH_PART(opened, sys(ioctl, file, PERF_EVENT_IOC_PERIOD, &period));
}

bool trigger_read(trigger *opened, uint64_t *count)
{
    *count = 0;
    for (unsigned i = 0; i < opened->count; i++) {
        uint64_t part = 0;
        int file = descriptor_check(&opened->parts[i]);
        if (file < 0 || sys(read, file, &part, sizeof part) != sizeof part)
            return false;
        *count += part;
    }
    return opened->count > 0;
}

bool trigger_raised(const siginfo_t *signal)
{
    if (signal->si_signo == SIGTRAP)
        return signal->si_code == CODE_PERF_TRAP &&
               ((const trap_details *)signal)->data == TRAP_MARK;
    if ((signal->si_signo != SIGURG && signal->si_signo != RESERVED_SIGNAL) ||
        (signal->si_code != POLL_IN && signal->si_code != POLL_HUP))
        return false;
    for (unsigned i = 0; i < MAX_CORE_KINDS && signal->si_fd; i++)
        if (numbers[i] == signal->si_fd || earlier_numbers[i] == signal->si_fd)
            return true;
    return false;
}

bool trigger_accept(trigger *opened, const siginfo_t *signal)
{
    if (signal->si_signo != opened->signal)
        return false;
    if (signal->si_signo == SIGTRAP)
        return !(((const trap_details *)signal)->flags & TRAP_WAS_BLOCKED);
    for (unsigned i = 0; i < opened->count; i++) {
        if (numbers[i] != signal->si_fd)
            continue;
        if (opened->is_limited) {
            int file = descriptor_check(&opened->parts[i]);
            sys(ioctl, file, PERF_EVENT_IOC_REFRESH, 1);
        }
        return true;
    }
    return false;
}

bool trigger_can_queue(void)
{
    struct rlimit limit = {0};
    sys(prlimit64, 0, RLIMIT_SIGPENDING, NULL, &limit);
    return limit.rlim_cur >= SHORTEST_QUEUE;
}

bool trigger_leave_taken_signal(trigger *opened, bool must_go_on)
{
    int signal = opened->signal;
    if ((signal != SIGURG && signal != SIGTRAP) || ownership_free() & SIGNAL_BIT(signal))
        return false;
    trigger_disable(opened);
    if (signal != SIGURG || !must_go_on || !trigger_can_queue() ||
        !atomic_compare_exchange_strong(&opened->signal, &signal, RESERVED_SIGNAL))
        return true;
    handler_take_reserved();
    return !ON_EACH_PART(opened, sys(fcntl, file, F_SETSIG, RESERVED_SIGNAL)) ||
           !limit_pending(opened);
}
