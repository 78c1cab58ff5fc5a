/* The encodings in which people save small text files. */
#pragma once

#include "base/arena.h"

/* Gives the text without its byte order mark, and updates `size`. UTF-16, which PowerShell and a
 * spreadsheet's "Unicode text" write, is converted into `memory`. Anything else stays as it is. */
const char *encoding_to_utf8(arena *memory, const char *bytes, size_t *size);
