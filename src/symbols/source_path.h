/* The paths of source files, as compilers record them. */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "symbols/symbols.h"

/* Whether each of the options' source maps is OLD=NEW. */
bool source_path_check_maps(const symbols_options *options, failure *why);

/* The path under the first source map whose OLD is the path or one of its directories. */
const char *source_path_remap(const symbols_options *options, const char *path, arena *memory);

/* The path without ".", "DIRECTORY/.." and doubled slashes. A leading "./" stays. */
const char *source_path_tidy(const char *path, arena *memory);

/* The same, unless that is another file because ".." follows a symbolic link; then its real path.
 */
const char *source_path_resolve(const char *path, arena *memory);
