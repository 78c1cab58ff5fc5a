/* A file that keeps only the latest stretch cuts time into parts. Each of its log chunks belongs to
 * one, and needs no chunk of an earlier part but for modules and markers. So the chunks of old
 * parts can be used again. See "Keeping the latest stretch" in docs/internals/recording-format.md.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "format/header.h"

enum {
    /* Readers take whole parts, and so up to an eighth more than was asked for. */
    PARTS_PER_STRETCH = 8,
    /* How many before the newest are still there. The extra ones give a reader time to copy. */
    PARTS_RETAINED = PARTS_PER_STRETCH + 2,
};

/* Parts start at multiples of their length by the wall clock, so that all processes agree. Each
 * file numbers them from 0. The length is 0 in a file that keeps everything. */
typedef struct {
    uint64_t length_ns;
    uint64_t lead_ns; /* How much of part 0 had passed when the process started. */
} part_grid;

static inline part_grid parts_grid_of(const process_header *header)
{
    uint64_t length_ns = header->flags & PROCESS_KEEPS_LATEST
                             ? checked_get(&header->keep_ns) / PARTS_PER_STRETCH
                             : 0;
    return (part_grid){length_ns, length_ns ? header->start_wall_ns % length_ns : 0};
}

static inline uint32_t parts_at(part_grid grid, uint64_t time_ns)
{
    return grid.length_ns ? (uint32_t)((grid.lead_ns + time_ns) / grid.length_ns) : 0;
}

static inline uint64_t parts_start_ns(part_grid grid, uint64_t part)
{
    return part ? part * grid.length_ns - grid.lead_ns : 0;
}

/* What the first record of a log chunk says of it. */
typedef struct {
    uint64_t part;
    uint64_t serial; /* From 1, in the order in which the file's chunks were started. */
} chunk_label;

/* Zeros if these bytes, the start of a payload, have no label. */
chunk_label parts_label(const uint8_t *payload, size_t size);

/* The same for the payload at this offset of a file. */
chunk_label parts_read_label(int file, off_t offset);
