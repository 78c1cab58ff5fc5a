/* The line that ends a result in text: the natural next command, ready to paste. */
#pragma once

#include "symbols/symbols.h"

/* The flags of 'sect report' that list the user's own lines. */
#define NEXT_OWN_LINES "--own --by line"

/* Lists of flags to carry over, so that the next result is about the same part of the same run. */
#define KEEP_LOOKUP "debug-dir source-map "
#define KEEP_RULES "own own-code hide "
#define KEEP_OWNERS "phase thread process rank module cpu " KEEP_RULES KEEP_LOOKUP
#define KEEP_SPAN "from to window "
#define KEEP_CACHES "i1 d1 ll policy "
#define KEEP_FILTERS KEEP_OWNERS KEEP_SPAN "cost function "

/* Prints "Next: COMMAND INPUT MORE", and then those flags of this command line that `kept` names,
 * each with a space after it, but for those that `more` has. `more` may be empty, and has been
 * quoted for a shell. */
void next_command_print(const char *command, const char *input_path, const char *more,
                        const char *kept);

/* How a command names a function, without the arguments of a long one. */
const char *next_command_name(arena *memory, const char *name);

static inline const char *next_command_function(arena *memory, const symbols_function *function)
{
    return next_command_name(memory, function->name);
}
