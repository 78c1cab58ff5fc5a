/* Finds the module at an address of our own process. The loader is asked every time, so nothing
 * here goes stale when a library is unloaded. Async-signal-safe and lock-free. */
#pragma once

#include "capture/unwind/address_space.h"
#include "capture/writer/log.h"

void modules_start(void);

/* Also writes the module to `log`, the first time that it is found. It is valid while the thread
 * has a frame in it. Returns false if the log had no space. */
bool modules_find(uint64_t address, record_log *log, module *found);

/* Whether the Go compiler built the module that holds `code`. */
bool modules_is_go(void *code);

/* The tables that only a module's file has, or NULL. It is read when they are first needed. */
const file_tables *modules_file_tables(const module *loaded, bool are_needed);
