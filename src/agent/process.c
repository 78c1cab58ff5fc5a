#include "agent/process.h"

static _Atomic bool not_recording;

process_state process = {.recording = &not_recording};

bool process_note(uint32_t note)
{
    if (process.header->notes & note)
        return false;
    return !(atomic_fetch_or(&process.header->notes, note) & note) && process_is_reporter() &&
           (!process.run.is_job || process.run.rank == 0);
}
