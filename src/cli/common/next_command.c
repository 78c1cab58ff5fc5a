#include "cli/common/next_command.h"

#include <string.h>

#include "base/short_name.h"
#include "cli/common/flags.h"
#include "cli/common/shell.h"
#include "output/print.h"

void next_command_print(const char *command, const char *input_path, const char *more,
                        const char *kept)
{
    arena memory = {0};
    const char *line = arena_format(&memory, "%s %s%s%s", command, shell_path(&memory, input_path),
                                    *more ? " " : "", more);
    const char *names = arena_format(&memory, " %s", kept);
    const char *given = arena_format(&memory, " %s ", more);
    const flag_use *use;
    for (size_t i = 0; (use = flags_use_at(i)); i++)
        if (strstr(names, arena_format(&memory, " %s ", use->name)) &&
            !strstr(given, arena_format(&memory, " --%s ", use->name)))
            line = arena_format(&memory, "%s --%s%s%s", line, use->name, use->value ? " " : "",
                                use->value ? shell_word(&memory, use->value) : "");
    print_line("Next: %s", line);
    arena_free(&memory);
}

/* A name that fits a line stays whole, and so tells overloads apart. */
const char *next_command_name(arena *memory, const char *name)
{
    enum { LONGEST_WHOLE = 40 };
    return strlen(name) <= LONGEST_WHOLE ? name : short_name_bare(memory, name);
}
