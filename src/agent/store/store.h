/* The writer of this process's file. The file's descriptor is kept out of the program's way, and
 * opened again by name if the program closes it. Async-signal-safe and lock-free. */
#pragma once

#include "capture/writer/writer.h"

extern writer process_writer;

/* Creates the file, starting with `header`, and maps that as process.header. Returns 0 or -errno.
 */
int store_create(const process_header *header);

/* Notes in the header if the recording can no longer be reached by its name, as after chroot or a
 * change of user. New processes cannot be recorded then. */
void store_note_if_out_of_reach(void);

/* Whether the recording's directory is gone, and this process's file with it. */
bool store_was_deleted(void);

/* In a forked child: lets go of the parent's file. */
void store_forget(void);

/* For the SIGBUS handler: see writer_absorb_fault(). */
bool store_absorb_fault(void *address);
