#include "cli/common/next_command.h"

#include <stdio.h>
#include <string.h>

#include "cli/common/flags.h"
#include "cli/common/overview.h"

void next_command_print(const char *command, const char *input_path, const char *more,
                        const char *kept)
{
    arena memory = {0};
    printf("Next: %s %s%s%s", command, overview_argument(&memory, input_path), *more ? " " : "",
           more);
    const char *names = arena_format(&memory, " %s", kept);
    const flag_use *use;
    for (size_t i = 0; (use = flags_use_at(i)); i++) {
        if (!strstr(names, arena_format(&memory, " %s ", use->name)))
            continue;
        printf(" --%s", use->name);
        if (use->value)
            printf(" %s", overview_quoted(&memory, use->value));
    }
    putchar('\n');
    arena_free(&memory);
}
