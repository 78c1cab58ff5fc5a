/* The paths of source files, as compilers record them. */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "symbols/symbols.h"

/* Whether each of the options' source maps is OLD=NEW. */
bool source_path_check_maps(const symbols_options *options, failure *why);

/* The path under the first source map whose OLD is the path or one of its directories. */
const char *source_path_remap(const symbols_options *options, const char *path, arena *memory);

/* The same for all spellings of a path that differ only by ".", ".." and doubled slashes. */
uint64_t source_path_hash(const char *path);
