/* Which file an address belongs to. A module is known by its name and build id, not by where it is
 * loaded, and the loader is asked every time: nothing here goes stale when a library is unloaded.
 * Async-signal-safe and lock-free. */
#pragma once

#include "agent/store/log.h"
#include "capture/unwind/address_space.h"

void modules_start(void);

/* In a forked child, whose file has none of the modules yet. */
void modules_forget_logged(void);

/* Finds the module at `address`, and writes it to `log` the first time. Memory that belongs to no
 * file is the zeroed module. Returns false if the log had no space. */
bool modules_find(uint64_t address, record_log *log, module *found);

/* Whether the Go compiler built the module that holds `code`. */
bool modules_is_go(void *code);

/* The start of its file's base name. */
const char *modules_name(uint32_t id);
