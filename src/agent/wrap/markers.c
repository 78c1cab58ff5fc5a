/* The functions behind sect.h. */
#include "agent/guest/libc.h"
#include "agent/lifetime.h"
#include "agent/process.h"
#include "agent/signals/masks.h"
#include "agent/thread.h"
#include "format/header.h"

EXPORTED void sect_agent_phase_begin(const char *name);
EXPORTED void sect_agent_phase_end(void);
EXPORTED void sect_agent_counter(const char *name, double value);
EXPORTED void sect_agent_pause(void);
EXPORTED void sect_agent_resume(void);

#define CALL_SITE() ((uint64_t)__builtin_extract_return_addr(__builtin_return_address(0)) - 1)

/* NULL when this thread is not recorded. A marker may come before the agent's constructor. */
static inline thread_markers *own_markers(void)
{
    if (__builtin_expect(!current_thread, false))
        lifetime_start();
    if (!current_thread || !process_is_recording())
        return NULL;
    masks_keep_bus_open();
    return &current_thread->markers;
}

void sect_agent_phase_begin(const char *name)
{
    thread_markers *markers = own_markers();
    if (markers)
        markers_begin_phase(markers, name, CALL_SITE());
}

void sect_agent_phase_end(void)
{
    thread_markers *markers = own_markers();
    if (markers)
        markers_end_phase(markers);
}

void sect_agent_counter(const char *name, double value)
{
    thread_markers *markers = own_markers();
    if (markers)
        markers_set_counter(markers, name, value, CALL_SITE());
}

void sect_agent_pause(void)
{
    lifetime_start();
    process.paused = true;
    if (process_is_recording()) {
        masks_keep_bus_open();
        process_note(NOTE_WAS_PAUSED);
        checked_set(&process.header->is_paused, true);
    }
}

void sect_agent_resume(void)
{
    lifetime_start();
    process.paused = false;
    if (process_is_recording()) {
        masks_keep_bus_open();
        checked_set(&process.header->is_paused, false);
    }
}
