#include "agent/sample/trigger.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>

#include "agent/process.h"

/* They outlive the events, as a signal on its way may. The events before may even live on, in a
 * duplicate or in a child that has yet to exec. */
static _Thread_local int numbers[MAX_CORE_KINDS], earlier_numbers[MAX_CORE_KINDS];

static int open_part(descriptor *part, const event *which, uint64_t period)
{
    struct perf_event_attr attributes = event_attributes(which);
    attributes.sample_period = period;
    attributes.disabled = true;
    attributes.pinned = which->kind == EVENT_HARDWARE; /* It never waits for a turn. */
    return descriptor_open_event(part, &attributes, -1);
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
    int error = -ENOENT;
    for (unsigned kind = 0; kind < process.kinds.count; kind++) {
        event encoded;
        descriptor *part = &opened->parts[opened->count];
        if (!core_kinds_encode(&process.kinds, kind, &process.event, &encoded))
            continue;
        error = open_part(part, &encoded, period);
        if (error == -EMFILE)
            return error;
        if (error)
            continue;
        if (part->number != numbers[opened->count])
            earlier_numbers[opened->count] = numbers[opened->count];
        numbers[opened->count++] = part->number;
        if (!aim_signal(part->number, signal))
            return -EBADF;
    }
    return opened->count ? 0 : error;
}

int trigger_enable(trigger *opened)
{
    for (unsigned i = 0; i < opened->count; i++)
        if (sys(ioctl, opened->parts[i].number, PERF_EVENT_IOC_ENABLE, 0))
            return -EBADF;
    /* A pinned event that found no free counter reads as empty. */
    uint64_t count;
    return process.event.kind == EVENT_HARDWARE && !trigger_read(opened, &count) ? -EBUSY : 0;
}

void trigger_close(trigger *opened)
{
    for (unsigned i = 0; i < MAX_CORE_KINDS; i++)
        descriptor_close(&opened->parts[i]);
    opened->count = 0;
}

bool trigger_is_intact(trigger *opened)
{
    for (unsigned i = 0; i < opened->count; i++)
        if (descriptor_check(&opened->parts[i]) < 0)
            return false;
    return true;
}

bool trigger_set_period(trigger *opened, uint64_t period)
{
    for (unsigned i = 0; i < opened->count; i++) {
        int file = descriptor_check(&opened->parts[i]);
        if (file < 0 || sys(ioctl, file, PERF_EVENT_IOC_PERIOD, &period))
            return false;
    }
    return true;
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

bool trigger_has(const trigger *opened, int number)
{
    for (unsigned i = 0; i < opened->count; i++)
        if (numbers[i] == number)
            return true;
    return false;
}

bool trigger_ever_had(int number)
{
    for (unsigned i = 0; i < MAX_CORE_KINDS && number; i++)
        if (numbers[i] == number || earlier_numbers[i] == number)
            return true;
    return false;
}
