/* The writer of this process's file. The file's descriptor is kept out of the program's way, and
 * opened again by name if the program closes it. Async-signal-safe and lock-free. */
#pragma once

#include "capture/writer/writer.h"

extern writer process_writer;

/* Creates the file, starting with `header`, and maps that as process.header. Returns 0 or -errno.
 */
int store_create(const process_header *header);

/* In a forked child: lets go of the parent's file. */
void store_forget(void);

/* For the SIGBUS handler: see writer_absorb_fault(). */
bool store_absorb_fault(void *address);
