/* Works out which memory a thread had just accessed when it was interrupted, from its registers and
 * the code around it. Registers never leave here: the result has one address. x86-64 only.
 * Async-signal-safe. */
#pragma once

#include "capture/unwind/address_space.h"
#include "capture/unwind/registers.h"
#include "format/access.h"

/* `flags` is the processor's register of that name. The place is PLACE_MEMORY, or PLACE_THREAD for
 * an address that counts from the thread pointer. It is for the caller to check that the address is
 * mapped. */
sample_access last_access_find(const address_space *space, const register_set *registers,
                               uint64_t flags);
