/* A spot is what a page's samples have in common: a stack of lines, a section and, for waits, their
 * reason with its lock or file. */
#pragma once

#include "analysis/page/content.h"

typedef struct {
    page_content *content;
    map numbers, cause_numbers, objects;
    column *lines, *sections, *causes;

    /* Each stream has sections of its own. The numbers are one too high, and 0 so far. */
    ARRAY(struct section_range) ranges;
    uint32_t *section_of_location, *spot_of_frame;
} spot_table;

void spots_begin(spot_table *spots, page_content *content);

/* The samples that follow are of this stream. */
void spots_begin_stream(spot_table *spots, stream_id stream);

uint32_t spots_number(spot_table *spots, const recording_thread *thread,
                      const recording_sample *sample);

void spots_free(spot_table *spots);
