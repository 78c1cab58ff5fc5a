/* The patterns of --hide and --own-code, which the explorer follows too. A pattern is
 * texts with bars between. One of them must occur, whatever the case, in a function's bare name,
 * its module or its source file's name; one with a slash, in the file's whole path. A '*' stands
 * for anything. Arguments are left out of the name, or "std::" would find every function that takes
 * a string. */
#pragma once

#include "symbols/symbols.h"

/* `file` may be NULL. */
bool code_pattern_matches(const char *pattern, const symbols_function *function, const char *file);
