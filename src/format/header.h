/* Writes and checks the header of a process's file. All of it is async-signal-safe and lock-free.
 *
 * Any thread may update the header's changing part, and SIGKILL may come between any two stores,
 * so no checksum can cover that part as a whole. Each of its words carries its own check instead,
 * and changes by one atomic store. */
#pragma once

#include <stdbool.h>

#include "format/recording.h"

/* A word that was never set reads as 0. */
uint64_t checked_get(const checked_word *word);
void checked_set(checked_word *word, uint64_t value);
void checked_add(checked_word *word, uint64_t amount);
/* Sets it to `value` if that is larger. */
void checked_raise(checked_word *word, uint64_t value);
/* Returns the value from before. */
uint64_t checked_or(checked_word *word, uint64_t bits);

/* Makes a new header valid: sets its checksum, and sets to 0 each word that was never set. */
void header_seal(process_header *header);

/* What process_header.checksum should be. */
uint32_t header_checksum(const process_header *header);

/* For a reader's copy. Brings the changing part to today's layout. Returns false if any of its
 * words is damaged; those then read as 0. */
bool header_recover(process_header *header);
