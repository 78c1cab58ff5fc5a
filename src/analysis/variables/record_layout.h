/* Completes a record type: works out which member names each byte. */
#pragma once

#include "analysis/variables/data_type.h"
#include "base/arena.h"

/* Gives a record, whose size is set, its members, its parts and its alignment. It sorts `members`,
 * and keeps a copy. */
void record_layout_finish(data_type *record, data_member *members, size_t count, arena *memory);
