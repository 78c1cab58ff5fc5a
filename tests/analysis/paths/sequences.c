#include "analysis/paths/sequences.h"

#include <math.h>

#include "support/random.h"

void make_symbols(uint64_t *seed, uint32_t *symbols, uint32_t length, uint32_t alphabet)
{
    enum { RANDOM, EQUAL, FIBONACCI, CYCLE, PHRASES, SHAPES };
    const double golden = (1 + sqrt(5)) / 2;
    uint64_t shape = random_below(seed, SHAPES), period = 1 + random_below(seed, 12), phrase = 0;
    uint64_t mistake_spacing = 1ULL << (2 + random_below(seed, 12));
    for (uint32_t i = 0; i < length; i++) {
        uint64_t value = random_next(seed);
        if (shape == EQUAL)
            value = period;
        else if (shape == FIBONACCI)
            value = (uint64_t)((i + 2) * golden) - (uint64_t)((i + 1) * golden);
        else if (shape == CYCLE && random_below(seed, mistake_spacing))
            value = hash_mix(i % period + mistake_spacing);
        else if (shape == PHRASES)
            value = hash_mix(phrase = i % period ? phrase + 1 : random_below(seed, 9) * 100);
        symbols[i] = (uint32_t)(1 + value % alphabet);
    }
}

static sequence start_with_symbols(uint32_t alphabet)
{
    sequence run = sequence_start();
    for (uint32_t symbol = 1; symbol <= alphabet; symbol++)
        sequence_add_symbol(&run,
                            (sequence_symbol){.label = arena_format(&run.memory, "%u", symbol)});
    return run;
}

sequence make_sequence(uint64_t *seed, uint32_t most_elements)
{
    uint32_t alphabet = 1 + (uint32_t)random_below(seed, 9), threads = 1 + random_below(seed, 3);
    bool has_weights = random_below(seed, 2), has_breaks = !random_below(seed, 3);
    sequence run = start_with_symbols(alphabet);
    uint32_t *symbols = memory_allocate(most_elements, sizeof *symbols);
    for (uint32_t thread = 0; thread < threads; thread++) {
        uint32_t length = (uint32_t)random_below(seed, most_elements / threads + 1);
        make_symbols(seed, symbols, length, alphabet);
        sequence_begin_thread(&run, (sequence_thread){.tid = (int32_t)thread + 1});
        for (uint32_t i = 0; i < length; i++)
            sequence_append(&run,
                            has_breaks && !random_below(seed, 20) ? SEQUENCE_BREAK : symbols[i],
                            has_weights ? 1 + random_below(seed, 100) : 1);
    }
    free(symbols);
    sequence_finish(&run);
    return run;
}

sequence sequence_of_letters(const char *letters)
{
    sequence run = start_with_symbols(UINT8_MAX);
    sequence_begin_thread(&run, (sequence_thread){0});
    for (; *letters; letters++)
        sequence_append(&run, (uint8_t)*letters, 1);
    sequence_finish(&run);
    return run;
}

bool same_steps(const sequence *run, uint32_t a, uint32_t b, uint32_t length)
{
    const uint32_t *elements = run->elements.items;
    for (uint32_t i = 0; i < length; i++)
        if (elements[a + i] != elements[b + i] || elements[a + i] == SEQUENCE_BREAK)
            return false;
    return true;
}
