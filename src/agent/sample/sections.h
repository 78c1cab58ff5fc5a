/* The process's section tree, and its list of hot sections. Async-signal-safe. */
#pragma once

#include "base/text.h"
#include "capture/raw_sample.h"

/* Starts an empty tree, also in a forked child: in the file if it is all that is kept. */
bool sections_start(void);

void sections_count(const raw_sample *sample);

/* Prints the list if SECT_LIVE asks for it and its time has come. */
void sections_print_if_due(uint64_t now_ns);

/* The list for the whole run so far. */
void sections_add_list(text *out);
