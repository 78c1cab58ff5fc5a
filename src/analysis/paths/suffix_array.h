/* Sorts the suffixes of a text of 32-bit symbols in linear time, by induced sorting (SA-IS). */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Reports one stage of longer work, as the part of the whole between `from` and `to`. A zeroed one
 * is silent. */
typedef struct {
    void (*report)(void *context, double done);
    void *context;
    double from, to;
} stage_progress;

static inline stage_progress stage_progress_part(stage_progress whole, double from, double to)
{
    double size = whole.to - whole.from;
    return (stage_progress){whole.report, whole.context, whole.from + from * size,
                            whole.from + to * size};
}

static inline void stage_progress_report(stage_progress stage, double done)
{
    if (stage.report)
        stage.report(stage.context, stage.from + done * (stage.to - stage.from));
}

/* Fills `suffixes` with their starts, in order. A suffix comes before those that it begins. Every
 * symbol is below `alphabet`, and `length` is below 2^31. */
void suffix_array_sort(const uint32_t *text, uint32_t length, uint32_t alphabet, uint32_t *suffixes,
                       stage_progress progress);
