/* Spells words so that they can be pasted into a shell. The results are safe for a terminal. */
#pragma once

#include "base/arena.h"

/* Quoted if need be. */
const char *shell_word(arena *memory, const char *word);

/* The same, and relative if the path is below the current directory. */
const char *shell_path(arena *memory, const char *path);
