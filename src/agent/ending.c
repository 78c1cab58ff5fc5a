#include "agent/ending.h"

#include "agent/process.h"
#include "agent/sample/totals.h"
#include "agent/store/store.h"
#include "agent/thread.h"
#include "format/header.h"

void ending_set(process_ending ending)
{
    checked_set(&process.header->ending, process_is_over(process_now()) ? ENDING_STOPPED : ending);
}

void ending_log(process_ending ending)
{
    threads_log_all();
    totals_update(process_now());
    totals_settle_peak();
    store_note_if_out_of_reach();
    ending_set(ending);
}

void ending_stop_recording(void)
{
    process.has_stopped = true;
    if (!atomic_exchange(process.recording, false))
        return;
    ending_log(ENDING_STOPPED);
    threads_stop_all();
}
