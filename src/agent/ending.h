/* The last things that a process writes to its file. Call these with signals blocked; all are
 * async-signal-safe. */
#pragma once

#include "format/recording.h"

/* Once the run's duration is over, every ending is written as ENDING_STOPPED. */
void ending_set(process_ending ending);

/* Brings the file up to date, as if the process ended now. */
void ending_log(process_ending ending);

/* Ends the recording when the run's duration is over, and lets the program go on. No timer tells of
 * that moment, since its signal would interrupt a sleep: the process finds out at its next sample.
 */
void ending_stop_recording(void);
