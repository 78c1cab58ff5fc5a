/* File descriptors held inside a program that does not know of them. They are high-numbered,
 * close-on-exec, at most an eighth of RLIMIT_NOFILE, and checked before each use, because the
 * program may have closed one and reused its number. Async-signal-safe. */
#pragma once

#include <linux/perf_event.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Zeroed, it holds nothing. */
typedef struct {
    _Atomic int number;
    bool is_event;
    uint64_t device, identity; /* An inode, or a perf event's id. */
} descriptor;

/* Notes which file is open as `number`, without holding it. */
bool descriptor_identify(descriptor *which, int number);

/* Whether `number` is open on the file that `which` was identified with. */
bool descriptor_matches(const descriptor *which, int number);

/* Holds a duplicate of `number`, which `held` must have been identified with. */
bool descriptor_keep(descriptor *held, int number);

/* Reads the start of the file that is held, or else of `path`. With `may_keep`, that then stays
 * open if little of our share is taken. Returns the length, or -errno. */
long descriptor_read_file(descriptor *held, const char *path, char *text, size_t size,
                          bool may_keep);

/* Opens a perf event on this thread, in the group of `leader` or -1. Returns 0 or -errno. */
int descriptor_open_event(descriptor *held, struct perf_event_attr *attributes, int leader);

/* Its number, or -1 if nothing is held any more. */
int descriptor_check(descriptor *held);

void descriptor_close(descriptor *held);
