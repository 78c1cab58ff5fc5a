#include "agent/process.h"

#include "format/header.h"

static _Atomic bool not_recording;

process_state process = {.recording = &not_recording};

bool process_note(uint32_t note)
{
    return !(checked_or(&process.header->notes, note) & note) && process_is_reporter() &&
           (!process.run.is_job || process.run.rank == 0);
}
