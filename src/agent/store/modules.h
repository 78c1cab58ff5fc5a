/* Which file an address belongs to. A module is known by its name and build id, not by where it is
 * loaded, and the loader is asked every time: nothing here goes stale when a library is unloaded.
 * Async-signal-safe and lock-free. */
#pragma once

#include <link.h>

#include "agent/store/log.h"

enum { MODULE_LIMIT = 2048 };

/* A module as it is loaded now. It is valid while the thread has a frame in it. */
typedef struct {
    uint32_t id;
    uint64_t start, end;            /* In memory. */
    uint64_t bias;                  /* An address in memory, less the ELF address. */
    const uint8_t *eh_frame_header; /* Or NULL. */
    const ElfW(Phdr) * segments;
    size_t segment_count;
} module;

/* A module's id and an ELF address; or 0 and an address in memory. */
typedef uint64_t frame;

static inline frame frame_in(const module *in, uint64_t address)
{
    return (uint64_t)in->id << 48 | ((address - in->bias) & ((1ULL << 48) - 1));
}

static inline uint32_t frame_module(frame which)
{
    return (uint32_t)(which >> 48);
}

static inline uint64_t frame_address(frame which)
{
    return which & ((1ULL << 48) - 1);
}

void modules_start(void);

/* In a forked child, whose file has none of the modules yet. */
void modules_forget_logged(void);

/* Finds the module at `address`, and writes it to `log` the first time. Memory that belongs to no
 * file is the zeroed module. Returns false if the log had no space. */
bool modules_find(uint64_t address, record_log *log, module *found);

/* The readable segment that holds `address`, or NULL. */
const ElfW(Phdr) * modules_segment(const module *in, uint64_t address);

/* Whether the Go compiler built the module that holds `code`. */
bool modules_is_go(void *code);

/* The start of its file's base name. */
const char *modules_name(uint32_t id);
