/* The addresses that DWARF entries and units cover. Code that the linker discarded is left out. */
#pragma once

#include "symbols/debug_unit.h"

/* Adds a span with `value` for each of the entry's ranges, in the order that they are listed. */
void debug_ranges_add(span_list *spans, const debug_unit *unit, const debug_entry *entry,
                      uint64_t value);

/* Adds the ranges of .debug_aranges. Each value is the offset of a unit. */
void debug_ranges_add_index(span_list *spans, const unit_list *list);
