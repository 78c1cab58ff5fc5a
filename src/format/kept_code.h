/* The files in which a recording or a trace holds copies of binaries that may be gone by the time
 * of a report. docs/internals/recording-format.md specifies them. Async-signal-safe. */
#pragma once

#include "base/hash.h"
#include "base/text.h"

#define KEPT_CODE_SUFFIX ".code"

/* Adds the name of a module's copy, from the fields of the module's record. The path is no part of
 * it, since the agent and an observer can know one file by two. */
static inline void kept_code_add_name(text *out, const uint8_t *build_id, size_t build_id_size,
                                      uint64_t file_size, uint64_t modified_ns)
{
    uint64_t build = build_id_size ? hash_bytes(build_id, build_id_size) : modified_ns;
    text_add_hex(out, hash_mix(hash_mix(build) + file_size));
    text_add(out, KEPT_CODE_SUFFIX);
}
