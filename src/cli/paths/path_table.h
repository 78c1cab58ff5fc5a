/* Prints a list of paths. Text has a row for each path; JSON and CSV have one for each of its
 * threads, since positions count in one thread. */
#pragma once

#include "cli/common/output_flags.h"
#include "cli/paths/front_end.h"
#include "output/json.h"

typedef struct {
    const paths_input *opened;
    const path_list *list;
    bool is_hot;       /* It has the front end's costs, and text shows no positions. */
    size_t first_rank; /* How many hotter paths come before the list's first. */
} path_report;

/* In text: what was read. */
void path_table_print_title(const paths_input *opened);

/* Whether text has a column for the weight of one occurrence. Where that is time, a cost has it. */
bool path_table_has_each(const paths_input *opened);

/* In text: ends a result with another command on the same input. */
void path_table_print_next(const paths_input *opened, const char *command);

/* Suggests the user's lines in the heaviest step of a path. False for text, which has no code. */
bool path_table_print_next_lines(const paths_input *opened, const path *listed);

/* The fields of JSON that come before the paths. */
json_t *path_table_json_head(const paths_input *opened, const path_list *list);

/* Print fields of a path into the open object. */
void path_table_print_json_steps(json_printer *out, const paths_input *opened, const path *listed);
void path_table_print_json_positions(json_printer *out, const paths_input *opened,
                                     const path_part *part);

void path_table_print(const path_report *report, const output_options *output);
