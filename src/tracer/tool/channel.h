/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sends the tool's events to the packer, through a shared ring buffer and a socket. If the packer
 * goes away, the program runs on and nothing is kept. */
#pragma once

#include "tracer/tool/core.h"

/* At one address for the life of the process, so generated code can name its cursor. */
extern wire_ring *ring;

/* Takes the descriptors that the options name, and keeps them through exec. */
void channel_open(void);

/* Hands over the current segment, and begins the next. Generated code calls it. */
void channel_flush(void);

/* Flushes, and waits until the packer has consumed everything. Returns False if there is no
 * packer. */
Bool channel_drain(void);

/* The three sides of a fork. The child gets a ring and a packer of its own. */
void channel_prepare_fork(void);
void channel_resume_parent(void);
void channel_resume_child(void);

void channel_close(void);

/* An event is begun, given its fields, and ended. */
void event_begin(wire_event_kind kind);
void event_add(ULong number);
void event_add_bytes(const void *bytes, SizeT length);
void event_add_string(const HChar *string);
void event_end(void);

/* A whole event of numbers. */
#define EVENT(kind, ...)                                                                           \
    event_send(kind, (const ULong[]){__VA_ARGS__}, sizeof((ULong[]){__VA_ARGS__}) / sizeof(ULong))
void event_send(wire_event_kind kind, const ULong *numbers, SizeT count);
