/* With SECT_DATA, finds what each sample had just accessed. Async-signal-safe. */
#pragma once

#include "agent/unwind/walk.h"
#include "format/access.h"

/* Call it before the walk, which should then search for the address. */
sample_access accesses_find(const walk_request *walk);

/* After the walk, says where the address is. One that is not mapped is dropped: it came from an
 * instruction that did not run, so it may be any register's value. */
void accesses_locate(sample_access *access, const walk_request *walk);
