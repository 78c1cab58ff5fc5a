#include "analysis/paths/path_list.h"

#include <math.h>

#include "analysis/paths/position_set.h"

/* The part that starts with the first of these positions. */
static path_part take_part(const sequence *run, uint32_t length, const uint32_t *positions,
                           uint32_t count)
{
    path_part part = {.thread = sequence_thread_at(run, positions[0]), .positions = positions};
    const sequence_thread *thread = &run->threads.items[part.thread];
    uint32_t last_end = positions[0];
    for (; part.count < count && positions[part.count] < thread->start + thread->length;
         part.count++) {
        uint32_t position = positions[part.count];
        part.weight += sequence_weight(run, position, length);
        part.gaps += position > last_end ? position - last_end : 0;
        last_end = position + length;
    }
    part.times = thread->turns ?: part.count;
    return part;
}

void path_list_adopt(path_list *list, const sequence *run, uint32_t length, uint32_t *positions,
                     uint32_t count)
{
    path added = {.steps = &run->elements.items[positions[0]], .length = length, .count = count};
    size_t threads =
        sequence_thread_at(run, positions[count - 1]) - sequence_thread_at(run, positions[0]) + 1;
    added.positions = memory_resize(positions, count, sizeof *positions);
    added.parts = memory_allocate(threads, sizeof *added.parts);
    for (uint32_t taken = 0; taken < count;) {
        path_part part = take_part(run, length, added.positions + taken, count - taken);
        added.parts[added.part_count++] = part;
        added.weight += part.weight;
        taken += part.count;
    }
    array_push(&list->paths, added);
}

void path_list_keep(path_list *list, size_t limit)
{
    for (; list->paths.count > limit; list->left_out++) {
        path *dropped = &list->paths.items[--list->paths.count];
        free(dropped->positions);
        free(dropped->parts);
    }
}

uint64_t path_list_covered(const path_list *list, const sequence *run)
{
    uint32_t count = (uint32_t)run->elements.count;
    position_set covered = position_set_make(count);
    array_each(listed, &list->paths) {
        uint32_t marked_to = 0;
        for (uint32_t i = 0; i < listed->count; i++) {
            uint32_t from = MAX(marked_to, listed->positions[i]);
            marked_to = listed->positions[i] + listed->length;
            position_set_add_range(&covered, from, marked_to);
        }
    }
    uint64_t weight = 0;
    for (uint32_t from = 0; (from = position_set_next(&covered, from, count)) < count;) {
        uint32_t to = position_set_next_absent(&covered, from, count);
        weight += sequence_weight(run, from, to - from);
        from = to;
    }
    position_set_free(&covered);
    return weight;
}

void path_list_free(path_list *list)
{
    path_list_keep(list, 0);
    array_free(&list->paths);
}

path_part path_total(const path *whole)
{
    path_part total = whole->parts[0];
    for (const path_part *part = whole->parts + 1; part < whole->parts + whole->part_count;
         part++) {
        total.count += part->count;
        total.times += part->times;
        total.weight += part->weight;
        total.gaps += part->gaps;
        for (size_t cost = 0; cost < PATH_COSTS; cost++)
            total.costs[cost] += part->costs[cost];
    }
    return total;
}

double path_reuse_distance(const path_part *parts, uint32_t part_count)
{
    uint64_t gaps = 0, reuses = 0;
    for (uint32_t i = 0; i < part_count; i++) {
        gaps += parts[i].gaps;
        reuses += parts[i].times - 1;
    }
    return reuses ? (double)gaps / (double)reuses : NAN;
}

struct path_place {
    path_part *part; /* NULL if the path is not in the thread. */
    uint32_t next;
};

path_walk path_walk_start(path_list *list, uint32_t thread)
{
    path_walk walk = {list, memory_allocate(list->paths.count + 1, sizeof *walk.places)};
    for (size_t i = 0; i < list->paths.count; i++) {
        path *listed = &list->paths.items[i];
        for (uint32_t j = 0; j < listed->part_count; j++)
            if (listed->parts[j].thread == thread)
                walk.places[i].part = &listed->parts[j];
    }
    return walk;
}

path_occurrence path_walk_next(path_walk *walk)
{
    path_occurrence first = {.position = UINT32_MAX};
    for (uint32_t i = 0; i < walk->list->paths.count; i++) {
        struct path_place *place = &walk->places[i];
        if (place->part && place->next < place->part->count &&
            place->part->positions[place->next] < first.position)
            first = (path_occurrence){place->part->positions[place->next],
                                      walk->list->paths.items[i].length, i, place->part};
    }
    if (first.part)
        walk->places[first.path].next++;
    return first;
}

void path_walk_free(path_walk *walk)
{
    free(walk->places);
}
