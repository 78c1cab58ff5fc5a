#include "analysis/paths/suffix_array.h"

#include <criterion/criterion.h>
#include <dlfcn.h>
#include <string.h>

#include "analysis/paths/sequences.h"
#include "base/macros.h"
#include "support/random.h"

static uint32_t *sorted(const uint32_t *text, uint32_t length, uint32_t alphabet)
{
    uint32_t *suffixes = memory_allocate(length, sizeof *suffixes);
    memset(suffixes, 0xa5, length * sizeof *suffixes);
    suffix_array_sort(text, length, alphabet, suffixes, (stage_progress){0});
    return suffixes;
}

static bool is_before(const uint32_t *text, uint32_t length, uint32_t a, uint32_t b)
{
    for (; a < length && b < length && text[a] == text[b]; b++)
        a++;
    return b < length && (a == length || text[a] < text[b]);
}

static void assert_sorted(const uint32_t *text, uint32_t length, uint32_t alphabet, uint64_t seed)
{
    uint32_t *suffixes = sorted(text, length, alphabet), good = 0;
    while (good < length && suffixes[good] < length &&
           (!good || is_before(text, length, suffixes[good - 1], suffixes[good])))
        good++;
    if (good < length)
        cr_assert_fail("case %lu: entry %u of %u is out of order", seed, good, length);
    free(suffixes);
}

Test(suffix_array, sorts_every_short_text)
{
    enum { ALPHABET = 3, LONGEST = 9 };
    for (uint32_t length = 0, count = 1; length <= LONGEST; length++, count *= ALPHABET)
        for (uint32_t number = 0; number < count; number++) {
            uint32_t text[LONGEST] = {0};
            for (uint32_t i = 0, rest = number; i < length; i++, rest /= ALPHABET)
                text[i] = rest % ALPHABET;
            assert_sorted(text, length, ALPHABET, number);
        }
}

Test(suffix_array, agrees_with_brute_force_at_every_width)
{
    static const uint32_t alphabets[] = {2, 3, 20, 255, 256, 65535, 65536, 70000};
    for (uint64_t round = 0; round < 800; round++) {
        uint64_t seed = round;
        uint32_t text[600], length = (uint32_t)random_below(&seed, COUNT_OF(text));
        uint32_t alphabet = alphabets[round % COUNT_OF(alphabets)];
        make_symbols(&seed, text, length, alphabet);
        for (uint32_t i = 0; round % 3 == 0 && i < length; i++)
            text[i] = text[i] % 2 ? text[i] % 3 : alphabet - text[i] % 3;
        assert_sorted(text, length, alphabet + 1, round);
    }
}

Test(suffix_array, agrees_with_libdivsufsort)
{
    void *library = dlopen("libdivsufsort.so.3", RTLD_NOW);
    if (!library)
        cr_skip_test("libdivsufsort is not installed");
    int32_t (*divsufsort)(const uint8_t *, int32_t *, int32_t) = dlsym(library, "divsufsort");
    for (uint64_t round = 0; round < 45; round++) {
        uint64_t seed = round;
        uint32_t length = 1 + (uint32_t)random_below(&seed, 200000);
        uint32_t alphabet = round % 2 ? 255 : 2 + (uint32_t)random_below(&seed, 10);
        uint32_t spread = (uint32_t[]){1, 200, 400}[round % 3];
        uint32_t *text = memory_allocate(length, sizeof *text);
        uint8_t *bytes = memory_allocate(length, 1);
        int32_t *expected = memory_allocate(length, sizeof *expected);
        make_symbols(&seed, text, length, alphabet);
        for (uint32_t i = 0; i < length; i++) {
            bytes[i] = (uint8_t)text[i];
            text[i] *= spread;
        }
        cr_assert_eq(divsufsort(bytes, expected, (int32_t)length), 0);
        uint32_t *suffixes = sorted(text, length, alphabet * spread + 1);
        cr_assert(!memcmp(suffixes, expected, length * sizeof *expected), "case %lu", round);
        free(suffixes);
        free(expected);
        free(bytes);
        free(text);
    }
    dlclose(library);
}
