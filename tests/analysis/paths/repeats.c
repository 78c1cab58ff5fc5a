#include "analysis/paths/repeats.h"

#include <criterion/criterion.h>
#include <string.h>

#include "analysis/paths/sequences.h"
#include "base/macros.h"
#include "support/random.h"

enum { MOST_ELEMENTS = 70 };

typedef struct {
    uint32_t positions[MOST_ELEMENTS], count;
    bool is_maximal;
} occurrences;

/* In the thread that holds `position`. */
static occurrences brute_force(const sequence *run, uint32_t position, uint32_t length)
{
    const sequence_thread *thread = &run->threads.items[sequence_thread_at(run, position)];
    occurrences found = {0};
    bool varies_before = false, varies_after = false;
    for (uint32_t at = thread->start; at + length <= thread->start + thread->length; at++)
        if (same_steps(run, at, position, length)) {
            found.positions[found.count++] = at;
            varies_before |= !at || !position || !same_steps(run, at - 1, position - 1, 1);
            varies_after |= !same_steps(run, at + length, position + length, 1);
        }
    found.is_maximal = varies_before && varies_after;
    return found;
}

static bool is_listed(const path_list *list, const occurrences *expected, uint32_t length)
{
    array_each(listed, &list->paths)
        if (listed->length == length && listed->count == expected->count &&
            !memcmp(listed->positions, expected->positions, listed->count * sizeof(uint32_t)))
            return true;
    return false;
}

static uint32_t longest_repeat(const sequence *run)
{
    uint32_t longest = 0;
    for (uint32_t at = 0; at < run->elements.count; at++)
        while (brute_force(run, at, longest + 1).count > 1)
            longest++;
    return longest;
}

static bool is_wanted(const sequence *run, const repeats_query *query, const occurrences *found,
                      uint32_t length)
{
    if (query->kind == REPEATS_PATTERN)
        return length == query->length && !memcmp(&run->elements.items[found->positions[0]],
                                                  query->pattern, length * sizeof(uint32_t));
    return found->count > 1 &&
           (query->kind == REPEATS_MAXIMAL ? found->is_maximal && length >= query->length
                                           : length == query->length);
}

static void assert_answer(const sequence *run, repeats_query query, uint64_t round)
{
    path_list list = {0};
    failure why;
    query.limit = SIZE_MAX;
    cr_assert(repeats_find(&list, run, &query, &why));
    query.length = query.kind == REPEATS_LONGEST ? longest_repeat(run) : query.length;
    size_t expected = 0, missing = 0;
    for (uint32_t at = 0; at < run->elements.count; at++)
        for (uint32_t length = 1; same_steps(run, at, at, length); length++) {
            occurrences found = brute_force(run, at, length);
            if (found.positions[0] == at && is_wanted(run, &query, &found, length)) {
                expected++;
                missing += !is_listed(&list, &found, length);
            }
        }
    cr_assert(!missing && list.paths.count == expected, "case %lu: %zu listed, %zu of %zu missing",
              round, list.paths.count, missing, expected);
    path_list_free(&list);
}

static void assert_kind(repeats_kind kind)
{
    for (uint64_t round = 0; round < 250; round++) {
        uint64_t seed = round;
        sequence run = make_sequence(&seed, MOST_ELEMENTS);
        uint32_t pattern[6], length = 1 + (uint32_t)random_below(&seed, COUNT_OF(pattern));
        for (size_t i = 0, from = random_below(&seed, MOST_ELEMENTS); i < length; i++)
            pattern[i] = run.elements.items[(from + i) % run.elements.count] ?: 1;
        assert_answer(&run, (repeats_query){.kind = kind, .length = length, .pattern = pattern},
                      round);
        sequence_free(&run);
    }
}

Test(repeats, the_longest_agree_with_brute_force)
{
    assert_kind(REPEATS_LONGEST);
}

Test(repeats, those_of_a_length_agree_with_brute_force)
{
    assert_kind(REPEATS_OF_LENGTH);
}

Test(repeats, the_maximal_agree_with_brute_force)
{
    assert_kind(REPEATS_MAXIMAL);
}

Test(repeats, a_pattern_agrees_with_brute_force)
{
    assert_kind(REPEATS_PATTERN);
}

/* Long enough for the second thread, and for a limit to drop repeats on the way. */
Test(repeats, a_long_sequence_has_the_counts_of_a_table)
{
    enum { LENGTH = 300000, LETTERS = 26, KEPT = 100 };
    static char letters[LENGTH + 1];
    static uint32_t counts[LETTERS][LETTERS][LETTERS];
    uint64_t seed = 7;
    for (size_t i = 0; i < LENGTH; i++) {
        letters[i] = (char)('a' + random_below(&seed, LETTERS));
        if (i >= 2)
            counts[letters[i - 2] - 'a'][letters[i - 1] - 'a'][letters[i] - 'a']++;
    }
    sequence run = sequence_of_letters(letters);
    path_list list = {0};
    failure why;
    cr_assert(repeats_find(&list, &run,
                           &(repeats_query){.kind = REPEATS_OF_LENGTH, .length = 3, .limit = KEPT},
                           &why));
    cr_assert_eq(list.paths.count, KEPT);
    array_each(listed, &list.paths) {
        uint32_t *count =
            &counts[listed->steps[0] - 'a'][listed->steps[1] - 'a'][listed->steps[2] - 'a'];
        cr_assert_eq(listed->count, *count);
        *count = 0;
    }
    size_t others = 0, better = 0;
    for (size_t i = 0; i < sizeof counts / sizeof(uint32_t); i++) {
        uint32_t count = counts[i / LETTERS / LETTERS][i / LETTERS % LETTERS][i % LETTERS];
        others += count > 1;
        better += count > list.paths.items[KEPT - 1].count;
    }
    cr_assert(list.left_out == others && !better);
    path_list_free(&list);
    sequence_free(&run);
}
