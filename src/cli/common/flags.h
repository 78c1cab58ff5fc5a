/* A command's flags are one table, from which parsing and --help follow. The man pages and the
 * shells' completion, in packaging/, read that help: a value named FILE or DIR completes as one. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/array.h"

/* The items last as long as the process. */
typedef struct {
    const char **items;
    size_t count;
} flag_list;

/* Each is named with the type of its field. A flag that is not given leaves its field alone. */
typedef enum {
    FLAG_SWITCH,   /* bool */
    FLAG_TEXT,     /* const char * */
    FLAG_FILE,     /* const char *, not empty */
    FLAG_LIST,     /* flag_list: every value, in order */
    FLAG_MAPPINGS, /* flag_list: the same, where each value reads "KEY=VALUE" */
    FLAG_SHARE,    /* double: typed as a percentage, and stored as 0 to 1 */
    FLAG_GROWTH,   /* double: the same, but it may pass 100% */
    FLAG_COUNT,    /* uint64_t */
    FLAG_DURATION, /* uint64_t, in nanoseconds */
    FLAG_MOMENT,   /* uint64_t: the same, but one that is negative is stored as its negation */
    FLAG_CHOICE,   /* unsigned: the value's position in `value_name`, which reads "a|b|c" */
} flag_type;

/* The initial value of a count or a duration for which 0 is a valid input. */
#define NOT_GIVEN UINT64_MAX
/* The same for a choice. */
#define NOT_CHOSEN UINT32_MAX

typedef struct {
    const char *name; /* Without its dashes. */
    char letter;      /* Or 0. */
    flag_type type;
    size_t offset;          /* Of its field in the command's options. */
    const char *value_name; /* NULL for a switch. */
    const char *meaning;
} flag;

typedef struct {
    const char *operands;    /* As the usage line shows them: "[RECORDING]". */
    size_t max_operands;     /* Ignored by a command that runs a program. */
    bool runs_program;       /* The first operand ends the flags: the rest is the program's. */
    const char *description; /* Lines, each with its newline. */
    const char *examples;    /* The same. */
    const flag *flags;
    size_t flag_count;
} command_syntax;

/* Fills `options`, and gives the operands, which end with NULL. argv[0] is the command's name.
 * After --help, --version or wrong usage, it prints the answer and exits. */
char **flags_parse(const command_syntax *syntax, int argc, char **argv, void *options);

typedef struct {
    const char *name, *value; /* A switch has no value. */
} flag_use;

/* The flags that flags_parse() met, in order; NULL past the last. */
const flag_use *flags_use_at(size_t index);

void flags_print_version(void);
