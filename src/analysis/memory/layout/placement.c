#include "analysis/memory/layout/placement.h"

#include "base/macros.h"

/* Above the addresses that programs use, so moved data overlaps nothing. */
#define FIRST_SPARE (1ULL << 52)
/* Where the caches' set counts share few factors, their common period would use up the spare
 * addresses. */
#define LONGEST_PERIOD (1ULL << 32)

/* Heap blocks within SMALL_BLOCK bytes of each other count as consecutive, and each such run gets
 * ROOM_FOR_FOLLOWERS bytes to grow into. */
enum { SMALL_BLOCK = 4096, ROOM_FOR_FOLLOWERS = 1 << 24 };

spare_addresses placement_spare_addresses(const cache_setup *caches)
{
    uint64_t first = caches->d1.size / caches->d1.ways, last = caches->ll.size / caches->ll.ways;
    uint64_t period = last;
    while (period % first && period < LONGEST_PERIOD)
        period += last;
    return (spare_addresses){FIRST_SPARE, period % first ? first : period};
}

/* What glibc's malloc takes for a block. */
static uint64_t chunk_size(uint64_t size)
{
    return MAX(roundup(size + 8, 16), 32);
}

/* The new address of a heap block that directly followed the last one, if there is room for it to
 * do so still; otherwise 0. */
static uint64_t follow_last(const placement *self, uint64_t address, uint64_t new_size)
{
    uint64_t gap = address - self->old_end;
    bool fits = gap <= SMALL_BLOCK && self->new_end + gap + chunk_size(new_size) <= self->limit;
    return fits ? self->new_end + gap : 0;
}

static uint64_t find_room(placement *self, spare_addresses *spare, uint64_t address, uint64_t size,
                          uint64_t new_size)
{
    const layout *shape = self->shape;
    uint64_t earlier = self->starts.count / shape->parts.count - 1;
    uint64_t shift =
        layout_bytes(shape, CHANGE_MOVE) + earlier * layout_bytes(shape, CHANGE_STAGGER);
    bool is_small_block = shape->variable->scope == SCOPE_HEAP && size < SMALL_BLOCK;
    if (!shift && new_size <= size && (!is_small_block || chunk_size(new_size) == chunk_size(size)))
        return address;

    bool may_follow = is_small_block && !shape->changes[CHANGE_STAGGER];
    uint64_t start = may_follow ? follow_last(self, address, new_size) : 0;
    if (!start) {
        start = roundup(spare->next, spare->period) + (address + shift) % spare->period;
        self->limit = spare->next = start + chunk_size(new_size) + ROOM_FOR_FOLLOWERS * may_follow;
    }
    self->old_end = address + chunk_size(size);
    self->new_end = start + chunk_size(new_size);
    return start;
}

void placement_add(placement *self, spare_addresses *spare, uint64_t address, uint64_t size)
{
    size_t first = self->starts.count;
    array_extend(&self->starts, first + self->shape->parts.count);
    uint64_t new_size = layout_place_parts(self->shape, size, self->starts.items + first);
    uint64_t start = find_room(self, spare, address, size, new_size);
    for (size_t i = first; i < self->starts.count; i++)
        self->starts.items[i] += start;
}
