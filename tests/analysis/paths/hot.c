#include "analysis/paths/hot.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <string.h>

#include "analysis/paths/sequences.h"
#include "base/macros.h"
#include "support/random.h"

static bool is_multiple(const path *listed)
{
    for (uint32_t root = 1; root < listed->length; root++)
        if (listed->length % root == 0 && !memcmp(listed->steps, listed->steps + root,
                                                  (listed->length - root) * sizeof(uint32_t)))
            return true;
    return false;
}

static bool is_part_or_rotation(const path *part, const path *whole)
{
    for (uint32_t from = 0; from < whole->length; from++) {
        uint32_t same = 0;
        while (same < part->length &&
               part->steps[same] == whole->steps[(from + same) % whole->length])
            same++;
        if (same == part->length && (same == whole->length || from + same <= whole->length))
            return true;
    }
    return false;
}

/* Marks its elements, and gives their weight. */
static uint64_t assert_occurs(const sequence *run, const path *listed, bool *covered)
{
    uint64_t weight = 0;
    bool is_sound = true;
    for (uint32_t i = 0; i < listed->count; i++) {
        uint32_t at = listed->positions[i];
        is_sound &=
            same_steps(run, at, (uint32_t)(listed->steps - run->elements.items), listed->length);
        for (uint32_t end = at + listed->length; at < end; at++) {
            is_sound &= !covered[at];
            covered[at] = true;
            weight += sequence_weight(run, at, 1);
        }
    }
    cr_assert(is_sound && weight == listed->weight);
    return weight;
}

static bool has_uncounted_occurrence(const sequence *run, const path *listed, const bool *covered)
{
    for (uint32_t at = 0; at + listed->length < run->elements.count; at++)
        if (same_steps(run, at, listed->positions[0], listed->length) &&
            !memchr(covered + at, true, listed->length))
            return true;
    return false;
}

static void assert_meets(const sequence *run, const path *listed, const hot_query *query)
{
    double share = (double)listed->weight / (double)run->total_weight;
    double reuse = path_reuse_distance(listed->parts, listed->part_count);
    cr_assert(share >= query->min_coverage && share / listed->count >= query->min_local_coverage &&
              !(reuse > (double)query->max_reuse_distance) && listed->length >= query->min_length &&
              listed->length <= query->max_length && listed->count > 1 && !is_multiple(listed));
}

Test(hot, every_list_keeps_its_promises)
{
    enum { MOST_ELEMENTS = 600 };
    size_t path_count = 0;
    for (uint64_t round = 0; round < 400; round++) {
        uint64_t seed = round;
        sequence run = make_sequence(&seed, MOST_ELEMENTS);
        hot_query query = HOT_USUAL;
        query.min_coverage = (double)(round % 4) * 0.02;
        query.min_local_coverage = round % 5 ? 0 : 0.01;
        query.max_reuse_distance = round % 7 ? UINT64_MAX : 5;
        query.min_length = round % 11 ? 1 : 3;
        query.max_length = round % 3 ? 1000 : 4;
        path_list list = hot_find(&run, &query);
        bool covered[MOST_ELEMENTS + 3] = {0}, is_redundant = false;
        uint64_t weight = 0;
        array_each(listed, &list.paths) {
            weight += assert_occurs(&run, listed, covered);
            assert_meets(&run, listed, &query);
            cr_assert(listed == list.paths.items || listed->weight <= listed[-1].weight);
        }
        array_each(listed, &list.paths) {
            cr_assert(!has_uncounted_occurrence(&run, listed, covered), "case %lu", round);
            array_each(other, &list.paths)
                is_redundant |= other != listed && is_part_or_rotation(listed, other);
        }
        cr_assert(!is_redundant && path_list_covered(&list, &run) == weight, "case %lu", round);
        path_count += list.paths.count;
        path_list_free(&list);
        sequence_free(&run);
    }
    cr_assert_gt(path_count, 400);
}

/* `expected` is the start of the list, as "abc*100 de*20 ". */
static void assert_list(const char *letters, const char *expected)
{
    sequence run = sequence_of_letters(letters);
    path_list list = hot_find(&run, &HOT_USUAL);
    const char *found = "";
    array_each(listed, &list.paths)
        found = arena_format(&run.memory, "%s%.*s*%u ", found, (int)listed->length,
                             letters + listed->positions[0], listed->count);
    cr_assert(!strncmp(found, expected, strlen(expected)), "wanted %s, found %.200s", expected,
              found);
    path_list_free(&list);
    sequence_free(&run);
}

static char *add_copies(char *end, const char *letters, uint64_t count)
{
    for (; count; count--)
        end = stpcpy(end, letters);
    return end;
}

static char letters[1 << 20];

Test(hot, periodic_input_gives_its_period)
{
    add_copies(letters, "a", 300000);
    assert_list(letters, "a*300000 ");
    add_copies(add_copies(letters, "abaca", 100000), "ab", 1);
    assert_list(letters, "abaca*100000 ");
}

Test(hot, loops_of_any_number_of_turns_give_their_bodies)
{
    uint64_t seed = 1, turns[2] = {0};
    char *end = letters;
    for (size_t i = 0; i < 400; i++) {
        uint64_t count = 1 + random_below(&seed, 200);
        end = add_copies(end, i % 2 ? "xyz" : "abcde", count);
        turns[i % 2] += count;
    }
    char expected[64];
    snprintf(expected, sizeof expected, "abcde*%lu xyz*%lu ", turns[0], turns[1]);
    assert_list(letters, expected);
}

Test(hot, a_planted_path_comes_first_with_its_count)
{
    for (uint64_t round = 0; round < 12; round++) {
        uint64_t seed = round;
        char *end = letters;
        for (size_t i = 0; i < 1000; i++) {
            end = stpcpy(end, "FGH");
            /* Light noise that is periodic makes the run one long cycle, which must not win. */
            seed = round < 4 && i % 25 == 0 ? round : seed;
            for (uint64_t left = 1 + random_below(&seed, 1 + round); left; left--)
                *end++ = (char)('a' + random_below(&seed, 26));
        }
        *end = '\0';
        assert_list(letters, "FGH*1000 ");
    }
}

Test(hot, what_always_lies_between_others_is_found)
{
    uint64_t seed = 1;
    char *end = letters;
    for (size_t i = 0; i < 100; i++)
        end = stpcpy(add_copies(end, "abcdef", 5 + random_below(&seed, 10)), "abcdefxyzabcdef");
    char expected[64];
    snprintf(expected, sizeof expected, "abcdef*%zu xyz*100 ", (strlen(letters) - 300) / 6);
    assert_list(letters, expected);
}
