#include "analysis/data/footprint.h"

#include <math.h>

#include "base/macros.h"

/* Ten repeats give the estimate an error of about a third. They take five samples at least. */
enum { PAGE = 4096, ENOUGH_REPEATS = 10 };

typedef struct footprint_group {
    double pairs, repeats; /* Of samples in one process; and on one page. */
    uint64_t widest;       /* In pages, from the lowest to the highest of a process. */
} footprint_group;

/* One group's samples in one process. */
typedef struct footprint_space {
    uint64_t samples, lowest, highest;
} footprint_space;

void footprints_add(footprints *all, uint32_t group, uint32_t process, uint64_t address)
{
    uint64_t page = address / PAGE;
    uint32_t number = map_intern(&all->space_numbers, group, process, all->spaces.count);
    footprint_space *space = array_slot(&all->spaces, number);
    space->lowest = space->samples ? MIN(space->lowest, page) : page;
    space->highest = MAX(space->highest, page);
    uint32_t *hits = array_slot(&all->page_hits,
                                map_intern(&all->page_numbers, number, page, all->page_hits.count));
    footprint_group *sums = array_slot(&all->groups, group);
    sums->pairs += (double)space->samples++;
    sums->repeats += (*hits)++;
    sums->widest = MAX(sums->widest, space->highest - space->lowest + 1);
}

footprint footprints_estimate(const footprints *all, uint32_t group)
{
    const footprint_group *sums = group < all->groups.count ? &all->groups.items[group] : NULL;
    if (!sums || sums->pairs < ENOUGH_REPEATS)
        return (footprint){NAN, false};
    /* The second is near the top of the 95% interval of a count. */
    bool is_rough = sums->repeats < ENOUGH_REPEATS;
    double pages =
        sums->pairs / (is_rough ? sums->repeats + 2 * sqrt(sums->repeats) + 3 : sums->repeats);
    /* Samples of one sweep never meet, however few pages it has. */
    if (pages >= (double)sums->widest)
        return (footprint){(double)sums->widest * PAGE, false};
    return (footprint){MAX(round(pages), 1) * PAGE, is_rough};
}

void footprints_free(footprints *all)
{
    array_free(&all->groups);
    array_free(&all->spaces);
    array_free(&all->page_hits);
    map_free(&all->space_numbers);
    map_free(&all->page_numbers);
}
