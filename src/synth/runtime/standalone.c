#include "synth/runtime/standalone.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool read_count(const char *typed, uint64_t *count)
{
    char *end;
    *count = strtoull(typed, &end, 10);
    return isdigit((unsigned char)*typed) && !*end;
}

static void give_up(const load_error *why)
{
    fprintf(stderr, "%s: %s\n", program_invocation_name, why->text);
    _exit(1);
}

int load_main(const load *whole, int argc, char **argv)
{
    bool is_timed = whole->slices[0].seconds > 0;
    play_options options = {.repeats = 1, .give_up = give_up};
    for (int i = 1; i < argc; i++) {
        if (is_timed && strcmp(argv[i], "--hold") == 0) {
            options.hold = true;
        } else if (strcmp(argv[i], "--scratch") == 0 && i + 1 < argc) {
            options.scratch = argv[++i];
        } else if (strcmp(argv[i], "--repeat") != 0 || ++i == argc ||
                   !read_count(argv[i], &options.repeats)) {
            bool asked = argc == 2 && strcmp(argv[1], "--help") == 0;
            fprintf(asked ? stdout : stderr,
                    "usage: %s %s[--repeat N, or 0 for ever] [--scratch DIR]\n", argv[0],
                    is_timed ? "[--hold] " : "");
            return asked ? 0 : 2;
        }
    }
    load_error why;
    if (!load_play(whole, &options, &why))
        give_up(&why);
    return 0;
}
