/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reports the calls of allocators and markers, and where each thread's thread-locals are. Nothing
 * is wrapped or replaced, so the program runs the same instructions on the same addresses. */
#pragma once

#include "tracer/tool/core.h"

void watch_open(void);

/* Takes the functions that the packer found in code that has just been mapped. */
void watch_add_answer(void);
void watch_forget(Addr start, SizeT size);

/* Each appends what is needed, if anything, where a piece of code begins or returns. */
void watch_instrument_entry(IRSB *out, Addr start);
void watch_instrument_return(IRSB *out, IRExpr *target);

void watch_begin_thread(ThreadId thread);
void watch_switch_to(ThreadId thread);

/* Reports the running thread's TLS blocks that are new since the last call. */
void watch_scan_locals(ThreadId thread);

Bool watch_is_in_allocator(ThreadId thread);
Bool watch_is_in_loader(Addr address);
