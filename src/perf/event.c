#include "perf/event.h"

#include <errno.h>
#include <string.h>

#include "perf/libpfm.h"

/* libpfm4's pfm_perf_encode_arg_t. Its own header brings a second <linux/perf_event.h>. */
typedef struct {
    struct perf_event_attr *attributes;
    char **full_name;
    size_t size;
    int index, cpu, flags, padding;
} pfm_request;

/* Counted in user mode, as every event is, these would read zero. */
static bool happens_in_kernel(const struct perf_event_attr *attributes)
{
    return attributes->type == PERF_TYPE_TRACEPOINT ||
           (attributes->type == PERF_TYPE_SOFTWARE &&
            (attributes->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
             attributes->config == PERF_COUNT_SW_CPU_MIGRATIONS ||
             attributes->config > PERF_COUNT_SW_EMULATION_FAULTS));
}

static bool parse_with_libpfm(const char *name, event *result, failure *why)
{
    /* libpfm4 would take the first of a list, and ignore the rest. */
    if (strchr(name, ','))
        return fail(why, "'%s' is a list of events: give one", name);
    failure cause;
    const libpfm *pfm = libpfm_load(&cause);
    if (!pfm)
        return fail(why, "the event '%s' is not built in, and %s", name, cause.text);

    struct perf_event_attr attributes = {.size = sizeof attributes};
    pfm_request request = {.attributes = &attributes, .size = sizeof request};
    int status = pfm->encode(name, PFM_PLM3, PFM_OS_PERF_EVENT, &request);
    if (status != PFM_SUCCESS)
        return fail(why, "unknown event '%s' (%s): see 'sect events'", name, pfm->explain(status));
    if (!attributes.exclude_kernel || attributes.exclude_user || happens_in_kernel(&attributes))
        return fail(why, "the event '%s' is outside user mode: choose one from 'sect events'",
                    name);

    *result = (event){attributes.type == PERF_TYPE_SOFTWARE ? EVENT_SOFTWARE : EVENT_HARDWARE,
                      attributes.type,
                      attributes.config,
                      attributes.config1,
                      attributes.config2,
                      false};
    return true;
}

bool event_parse(const char *name, event *result, failure *why)
{
    const event_definition *known = event_find_definition(name);
    if (known)
        *result = event_encode(known, known->kind == EVENT_HARDWARE ? processor_family_here()
                                                                    : PROCESSOR_OTHER);
    return known || parse_with_libpfm(name, result, why);
}

struct perf_event_attr event_attributes(const event *which)
{
    return (struct perf_event_attr){
        .size = sizeof(struct perf_event_attr),
        .type = which->type,
        .config = which->config,
        .config1 = which->config1,
        .config2 = which->config2,
        .exclude_kernel = true,
        .exclude_hv = true,
        .exclude_guest = which->kind == EVENT_HARDWARE, /* Apple's cores refuse anything else. */
    };
}

const char *event_explain_error(int error)
{
    switch (error) {
    case EACCES:
    case EPERM:
        return "perf_event_open is not permitted";
    case ENOBUFS:
        return "too little memory may be locked";
    case ENOSYS:
        return "perf_event_open is not available";
    case ENOENT:
    case ENODEV:
    case EOPNOTSUPP:
    case EINVAL:
        return "this machine has no counter for it";
    case EBUSY:
        return "other programs hold all the counters";
    case EMFILE:
    case ENFILE:
        return "too few file descriptors are free";
    default:
        return "perf_event_open failed";
    }
}
