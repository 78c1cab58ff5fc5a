/* Decompresses a section of an ELF file, as far as it is needed. Debian's libelf cannot read zstd,
 * and no libelf can stop part of the way through a section. */
#pragma once

#include "symbols/bytes.h"

typedef struct inflation inflation;

/* `stored` starts with an Elf64_Chdr, or if `is_old` with the header of a .zdebug section. */
inflation *inflation_start(decoder stored, bool is_old);

/* All of the section, of which the first `needed` bytes are sure to be filled in. They never move.
 * Damage sets `failed`. */
decoder inflation_read(inflation *state, uint64_t needed);

/* Accepts NULL. */
void inflation_free(inflation *state);
