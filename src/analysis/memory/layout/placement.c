#include "analysis/memory/layout/placement.h"

#include "base/macros.h"

/* Above the addresses that programs use, so moved data overlaps nothing. */
#define FIRST_SPARE (1ULL << 52)
/* Where the caches' set counts share few factors, their common period would use up the spare
 * addresses. */
#define LONGEST_PERIOD (1ULL << 32)

enum { MALLOC_ALIGNMENT = 16 };

static uint64_t period_of(const cache_setup *caches)
{
    uint64_t first = caches->d1.size / caches->d1.ways, last = caches->ll.size / caches->ll.ways;
    uint64_t period = last;
    while (period % first && period < LONGEST_PERIOD)
        period += last;
    return period % first ? first : period;
}

/* What glibc's malloc takes for a block. */
static uint64_t chunk_size(uint64_t size)
{
    return MAX(roundup(size + BLOCK_HEADER, MALLOC_ALIGNMENT), 32);
}

/* How much later than before an instance is to start. */
static uint64_t lead_of(const placement *self, const layout *shape, const data_instance *instance)
{
    return (layout_bytes(shape, CHANGE_MOVE) +
            instance->earlier * layout_bytes(shape, CHANGE_STAGGER)) %
           self->period;
}

static uint64_t spare_like(const placement *self, uint64_t address)
{
    return roundup(self->next_spare, self->period) + address % self->period;
}

/* Small blocks that push each other, so far. */
typedef struct {
    uint64_t old_end, new_end; /* Of the last block. */
    uint64_t shift;            /* Of what follows it. */
    uint32_t next_zone;
} block_row;

static void add_to_row(placement *self, block_row *row, const data_instance *block,
                       uint64_t new_size)
{
    uint64_t header = block->address - BLOCK_HEADER;
    if (!row->old_end || block->address - row->old_end > LONGEST_GAP) {
        row->shift = spare_like(self, header) - header;
        row->next_zone = heap_zone_of(self->zones, header);
    } else if (block->address + row->shift < row->new_end) {
        /* Other allocators leave less between blocks than glibc's. */
        row->shift += roundup(row->new_end - block->address - row->shift, MALLOC_ALIGNMENT);
    }
    row->old_end = block->address + block->size;
    row->new_end = block->address + row->shift + new_size;
    for (uint32_t last = heap_zone_of(self->zones, row->old_end - 1); row->next_zone <= last;)
        self->shifts[row->next_zone++] = row->shift;
    row->shift += chunk_size(new_size) - chunk_size(block->size);
    self->next_spare = row->new_end + SMALL_BLOCK;
}

static const layout *shape_of(const layout *shapes, size_t count, uint32_t variable)
{
    for (const layout *shape = shapes; count--; shape++)
        if (shape->variable->index == variable)
            return shape;
    return NULL;
}

/* Of blocks that overlap, since they were there at different times, the first decides. Returns
 * false if nothing need move. */
static bool shift_zones(placement *self, const layout *shapes, size_t shape_count)
{
    block_row row = {0};
    bool has_change = false;
    ARRAY(uint64_t) starts = {0};
    array_each(block, &self->zones->blocks) {
        const layout *shape = shape_of(shapes, shape_count, block->variable);
        if (!shape || block->address < row.old_end)
            continue;
        array_extend(&starts, shape->parts.count);
        uint64_t size =
            lead_of(self, shape, block) + layout_place_parts(shape, block->size, starts.items);
        has_change |= size > block->size || chunk_size(size) != chunk_size(block->size);
        add_to_row(self, &row, block, size);
    }
    array_free(&starts);
    return has_change;
}

placement placement_new(const cache_setup *caches, const heap_zones *zones, const layout *shapes,
                        size_t shape_count)
{
    placement self = {FIRST_SPARE, period_of(caches), zones,
                      memory_allocate(zones->count, sizeof *self.shifts)};
    if (!shift_zones(&self, shapes, shape_count))
        placement_free(&self);
    return self;
}

void placement_free(placement *self)
{
    free(self->shifts);
    self->shifts = NULL;
}

void placement_add(placement *self, const layout *shape, const data_instance *instance,
                   uint64_t *starts)
{
    uint64_t new_size = layout_place_parts(shape, instance->size, starts);
    uint64_t lead = lead_of(self, shape, instance), start = instance->address + lead;
    bool is_small_block = shape->variable->scope == SCOPE_HEAP && instance->size < SMALL_BLOCK;
    if (is_small_block && self->shifts) {
        start += self->shifts[heap_zone_of(self->zones, instance->address)];
    } else if (lead || new_size > instance->size) {
        start = spare_like(self, start);
        self->next_spare = start + new_size;
    }
    for (size_t i = 0; i < shape->parts.count; i++)
        starts[i] += start;
}
