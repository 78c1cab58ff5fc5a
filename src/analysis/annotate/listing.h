/* Fills in the text of an annotation block, as source or as instructions. The block starts with
 * only the lines that have costs, and gains those in between. A problem becomes a warning or a note
 * of `result`, and the costs are kept. */
#pragma once

#include "analysis/annotate/annotation.h"

/* False if there is no source to be read. */
bool listing_add_source(annotation *result, annotation_block *block, uint32_t context);

/* Runs objdump. */
void listing_add_instructions(annotation *result, annotation_block *block);

/* Adds a line to `remarks`, which are the result's warnings or notes, unless it is there. */
void listing_remark(annotation_remarks *remarks, const char *line);

/* A copy of `length` bytes, with spaces for tabs and without trailing space. */
const char *listing_copy_line(arena *memory, const char *line, size_t length);
