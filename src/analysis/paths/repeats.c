#include "analysis/paths/repeats.h"

#include "analysis/paths/suffix_array.h"
#include "analysis/paths/suffix_index.h"
#include "analysis/paths/suffix_repeats.h"
#include "base/macros.h"

typedef struct {
    suffix_range range; /* In its thread's index. */
    uint32_t length, first_position, thread;
} found_repeat;

typedef struct {
    const sequence *run;
    const repeats_query *query;
    uint32_t *suffixes; /* Those of each thread, where its elements are. */
    uint32_t thread;
    ARRAY(found_repeat) found;
    uint64_t left_out;
} repeat_search;

static suffix_index index_of(const repeat_search *search, uint32_t thread)
{
    const sequence_thread *about = &search->run->threads.items[thread];
    return (suffix_index){search->run->elements.items + about->start, about->length + 1,
                          search->suffixes + about->start};
}

static int compare_found(const void *left, const void *right)
{
    const found_repeat *a = left, *b = right;
    return COMPARE((uint64_t)b->length * b->range.count, (uint64_t)a->length * a->range.count)
               ?: COMPARE(a->thread, b->thread)
                      ?: COMPARE(a->first_position, b->first_position)
                             ?: COMPARE(b->length, a->length);
}

static void keep_best(repeat_search *search)
{
    array_sort(&search->found, compare_found);
    size_t kept = MIN(search->found.count, search->query->limit);
    search->left_out += search->found.count - kept;
    search->found.count = kept;
}

static void consider(void *context, const suffix_repeat *repeat)
{
    /* Under a limit, the list is sorted and cut only once it has this many entries, so that the
     * cost is amortised. */
    enum { SLACK = 4096 };
    repeat_search *search = context;
    const repeats_query *query = search->query;
    if (query->kind == REPEATS_LONGEST) {
        uint32_t longest = search->found.count ? search->found.items[0].length : 0;
        if (repeat->length < longest)
            return;
        if (repeat->length > longest)
            search->found.count = search->left_out = 0;
    } else if (repeat->length < query->length ||
               (query->kind == REPEATS_MAXIMAL && !repeat->is_maximal)) {
        return;
    }
    array_push(&search->found, (found_repeat){repeat->range, repeat->length, repeat->first_position,
                                              search->thread});
    if (search->found.count > SLACK && query->limit && search->found.count / 2 > query->limit)
        keep_best(search);
}

static void search_thread(repeat_search *search)
{
    const sequence *run = search->run;
    const repeats_query *query = search->query;
    suffix_index index = index_of(search, search->thread);
    double start = run->threads.items[search->thread].start, all = (double)run->elements.count;
    stage_progress stage =
        stage_progress_part(query->progress, start / all, (start + index.length) / all);
    suffix_array_sort(index.text, index.length, (uint32_t)run->symbols.count, index.suffixes,
                      stage_progress_part(stage, 0, 0.5));
    if (query->kind != REPEATS_PATTERN) {
        suffix_repeats_visit(&index, query->kind == REPEATS_OF_LENGTH ? query->length : UINT32_MAX,
                             consider, search, stage_progress_part(stage, 0.5, 1));
        return;
    }
    suffix_range range = suffix_index_find(&index, query->pattern, query->length);
    if (range.count)
        array_push(&search->found, (found_repeat){range, query->length, 0, search->thread});
}

static void add_path(path_list *list, const repeat_search *search, const found_repeat *repeat)
{
    suffix_index index = index_of(search, repeat->thread);
    uint32_t *positions = memory_allocate(repeat->range.count, sizeof *positions);
    suffix_index_positions(&index, repeat->range, positions);
    for (uint32_t i = 0; i < repeat->range.count; i++)
        positions[i] += search->run->threads.items[repeat->thread].start;
    path_list_adopt(list, search->run, repeat->length, positions, repeat->range.count);
}

bool repeats_find(path_list *list, const sequence *run, const repeats_query *query, failure *why)
{
    repeat_search search = {.run = run, .query = query};
    search.suffixes = memory_allocate(run->elements.count, sizeof *search.suffixes);
    for (; search.thread < run->threads.count; search.thread++)
        search_thread(&search);
    keep_best(&search);

    uint64_t size = 0;
    array_each(repeat, &search.found)
        size += (uint64_t)repeat->length + repeat->range.count;
    size_t count = search.found.count;
    bool fits = size <= REPEATS_ANSWER_LIMIT || count == 1;
    for (size_t i = 0; fits && i < count; i++)
        add_path(list, &search, &search.found.items[i]);
    list->left_out = search.left_out;
    array_free(&search.found);
    free(search.suffixes);
    return fits || fail(why,
                        "the %zu paths have more than %llu million steps and positions: "
                        "list fewer with --limit",
                        count, REPEATS_ANSWER_LIMIT / 1000000);
}
