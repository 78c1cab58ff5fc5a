#include "agent/signals/blocking_call.h"

#include "agent/process.h"
#include "agent/signals/ownership.h"
#include "base/units.h"

static bool may_be_interrupted(void)
{
    return ownership_borrowed() && !process.retired;
}

blocking_call blocking_call_begin(bool has_timeout, const sigset_t *mask)
{
    blocking_call call = {.counts = interruption_count(),
                          .mask = mask,
                          .error = errno,
                          .start_ns = has_timeout && may_be_interrupted() ? system_now() : 0};
    if (mask)
        interruption_open_masked_call();
    return call;
}

void blocking_call_end(const blocking_call *call)
{
    if (call->mask)
        interruption_close_masked_call(call->held);
}

bool blocking_call_goes_on(blocking_call *call, call_kind kind)
{
    call->held |= call->mask ? interruption_held() : 0;
    if (!may_be_interrupted() || !interruption_was_ours(&call->counts, kind, call->mask))
        return false;
    if (call->held && !(system_pending_signals() & ~*system_mask_in(call->mask))) {
        /* The kernel would have restarted the call, and let those in between the two tries. */
        blocking_call_end(call);
        call->held = 0;
        call->counts = interruption_count();
        interruption_open_masked_call();
    }
    errno = call->error;
    return call->is_repeated = true;
}

const struct timespec *blocking_call_time_left(blocking_call *call, const struct timespec *timeout)
{
    if (!call->is_repeated || !timeout || !call->start_ns)
        return timeout;
    uint64_t elapsed_ns = system_now() - call->start_ns;
    struct timespec rest = {timeout->tv_sec - (time_t)(elapsed_ns / NS_PER_SECOND),
                            timeout->tv_nsec - (long)(elapsed_ns % NS_PER_SECOND)};
    if (rest.tv_nsec < 0)
        rest = (struct timespec){rest.tv_sec - 1, rest.tv_nsec + (long)NS_PER_SECOND};
    call->rest = rest.tv_sec < 0 ? (struct timespec){0} : rest;
    return &call->rest;
}

int blocking_call_milliseconds_left(blocking_call *call, int timeout)
{
    if (!call->is_repeated || timeout <= 0 || !call->start_ns)
        return timeout;
    uint64_t elapsed = (system_now() - call->start_ns) / NS_PER_MS;
    return elapsed < (uint64_t)timeout ? timeout - (int)elapsed : 0;
}
