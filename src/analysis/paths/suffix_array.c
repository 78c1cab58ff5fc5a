/* lms.h defines the terms. Given the LMS suffixes in order, a left-to-right scan places each L-type
 * suffix from the suffix after it, and a right-to-left scan each S-type one. A bucket is the part
 * of the array for the suffixes that start with one symbol. */
#include "analysis/paths/suffix_array.h"

#include <string.h>

#include "analysis/paths/lms.h"

/* Such a function is compiled once for each `width`. */
#define BY_WIDTH static inline __attribute__((always_inline))

/* On an entry: the scan that meets it must not place the suffix before it. */
#define SKIP 0x80000000U

/* Prefetch distances, in entries. Each dependent load is issued a memory latency before the next
 * needs it. */
enum { NEAR = 24, AHEAD = 64, FAR = 128 };

typedef struct {
    packed_text text;
    uint32_t *suffixes;
    uint32_t *starts;  /* Of each bucket, and then the end of the last. */
    uint32_t *cursors; /* One for each bucket. */
} level;

static void sort_packed(packed_text text, uint32_t *suffixes, stage_progress progress);

/* `packed` may be `symbols`. */
static packed_text pack(const uint32_t *symbols, uint32_t length, uint32_t alphabet, void *packed)
{
    unsigned width = alphabet <= 1 << 8 ? 1 : alphabet <= 1 << 16 ? 2 : 4;
    for (uint32_t i = 0; width == 1 && i < length; i++)
        ((uint8_t *)packed)[i] = (uint8_t)symbols[i];
    for (uint32_t i = 0; width == 2 && i < length; i++)
        ((packed_pair *)packed)[i] = (uint16_t)symbols[i];
    return (packed_text){.symbols = width == 4 ? symbols : packed,
                         .length = length,
                         .alphabet = alphabet,
                         .width = width};
}

BY_WIDTH void find_lms_and_buckets(level *at, unsigned width)
{
    packed_text *text = &at->text;
    const void *symbols = text->symbols;
    uint32_t *sizes = at->starts + 1;
    uint64_t is_s_type = 0, word = 0, symbol = packed_at(symbols, width, text->length - 1);
    for (size_t i = text->length - 1; i > 0; i--) {
        uint64_t before = packed_at(symbols, width, i - 1),
                 before_is_s_type = before < symbol + is_s_type;
        word = word << 1 | (is_s_type & ~before_is_s_type);
        sizes[symbol]++;
        symbol = before;
        is_s_type = before_is_s_type;
        if (i % 64 == 0 || i == 1) {
            text->lms_positions.words[i / 64] = word << i % 64;
            text->lms_count += (uint32_t)__builtin_popcountll(word);
            word = 0;
        }
    }
    sizes[symbol]++;
    for (uint32_t bucket = 0; bucket < text->alphabet; bucket++)
        at->starts[bucket + 1] += at->starts[bucket];
}

/* Prefetches the symbols before the entry at `far`. One that is placed later has just had them
 * read. With many buckets, it also prefetches the cursor for the entry at `near`. */
BY_WIDTH void look_ahead(const level *at, unsigned width, size_t far, size_t near)
{
    const char *symbols = at->text.symbols;
    size_t far_suffix = (size_t)MAX((int32_t)at->suffixes[far], 1) - 1;
    size_t near_suffix = (size_t)MAX((int32_t)at->suffixes[near], 1) - 1;
    __builtin_prefetch(symbols + far_suffix * width);
    if (width == 4)
        __builtin_prefetch(&at->cursors[packed_at(symbols, width, near_suffix)]);
}

/* The cursor of the bucket that was filled last. Neighbours in the array of a repetitive text
 * mostly follow one symbol. With its cursor in a register, no store's address then waits for a
 * load, and the processor can run far ahead. */
typedef struct {
    uint32_t symbol, cursor;
} open_bucket;

BY_WIDTH void turn_to(const level *at, open_bucket *open, uint32_t symbol)
{
    if (symbol == open->symbol)
        return;
    at->cursors[open->symbol] = open->cursor;
    *open = (open_bucket){symbol, at->cursors[symbol]};
}

BY_WIDTH void place_l_type(const level *at, unsigned width, open_bucket *open, uint32_t suffix)
{
    uint32_t symbol = packed_at(at->text.symbols, width, suffix);
    uint32_t before = packed_at(at->text.symbols, width, suffix - (suffix > 0));
    turn_to(at, open, symbol);
    uint32_t to = open->cursor++;
    __builtin_prefetch(&at->suffixes[MIN(to + NEAR, at->text.length)], 1);
    at->suffixes[to] = suffix | (uint32_t)(before < symbol) << 31;
}

BY_WIDTH void place_s_type(const level *at, unsigned width, open_bucket *open, uint32_t suffix)
{
    uint32_t symbol = packed_at(at->text.symbols, width, suffix);
    uint32_t before = packed_at(at->text.symbols, width, suffix - (suffix > 0));
    turn_to(at, open, symbol);
    uint32_t to = --open->cursor;
    __builtin_prefetch(&at->suffixes[MAX(to, NEAR) - NEAR], 1);
    at->suffixes[to] = suffix | (uint32_t)(before > symbol) << 31;
}

/* Induced sorting. Unless `is_final`, only the LMS suffixes are left marked with SKIP, in the order
 * of their segments. */
BY_WIDTH void induce(level at, unsigned width, bool is_final)
{
    size_t length = at.text.length, cursor_bytes = at.text.alphabet * sizeof *at.cursors;
    memcpy(at.cursors, at.starts, cursor_bytes);
    open_bucket open = {0, at.cursors[0]};
    place_l_type(&at, width, &open, (uint32_t)length - 1);
    for (size_t i = 0; i < length; i++) {
        if (i + FAR + FAR < length) {
            __builtin_prefetch(&at.suffixes[i + FAR + FAR]);
            look_ahead(&at, width, i + FAR, i + NEAR);
        }
        uint32_t entry = at.suffixes[i];
        at.suffixes[i] = is_final || entry & SKIP ? entry ^ SKIP : 0;
        if ((int32_t)entry > 0)
            place_l_type(&at, width, &open, entry - 1);
    }
    memcpy(at.cursors, at.starts + 1, cursor_bytes);
    open = (open_bucket){0, at.cursors[0]};
    for (size_t i = length; i-- > 0;) {
        if (i >= FAR + FAR) {
            __builtin_prefetch(&at.suffixes[i - FAR - FAR]);
            look_ahead(&at, width, i - FAR, i - NEAR);
        }
        uint32_t entry = at.suffixes[i];
        if (is_final)
            at.suffixes[i] = entry & ~SKIP;
        if ((int32_t)entry > 0)
            place_s_type(&at, width, &open, entry - 1);
    }
}

/* Sorts the LMS suffixes by their segments, and leaves them at the start of the array. */
BY_WIDTH void sort_segments(const level *at, unsigned width)
{
    const packed_text *text = &at->text;
    uint32_t *suffixes = at->suffixes;
    memset(suffixes, 0, text->length * sizeof *suffixes);
    memcpy(at->cursors, at->starts + 1, text->alphabet * sizeof *at->cursors);
    lms_each(lms, text) suffixes[--at->cursors[packed_at(text->symbols, width, lms)]] = lms;
    induce(*at, width, false);
    for (size_t i = 0, kept = 0, length = text->length; i < length; i++) {
        uint32_t entry = suffixes[i];
        suffixes[kept] = entry & ~SKIP;
        kept += entry >> 31;
    }
}

/* Names the sorted segments as lms_name_by_table() does, with `names` at the end of the array. No
 * two LMS positions are adjacent, so each has a slot at half its position. */
BY_WIDTH uint32_t name_sorted_segments(const level *at, unsigned width)
{
    const packed_text text = at->text;
    const char *symbols = text.symbols;
    uint32_t *sorted = at->suffixes, *slots = sorted + text.lms_count;
    uint32_t slot_count = text.length / 2, name = 0, last = 0, last_span = 0;
    memset(slots, 0, slot_count * sizeof *slots);
    for (uint32_t i = 0; i < text.lms_count; i++) {
        uint32_t coming = sorted[MIN(i + AHEAD / 2, text.lms_count - 1)], lms = sorted[i];
        __builtin_prefetch(symbols + (size_t)coming * width);
        __builtin_prefetch(&slots[coming / 2], 1);
        __builtin_prefetch(&text.lms_positions.words[coming / 64]);
        uint32_t end = position_set_next(&text.lms_positions, lms + 1, text.length);
        uint32_t span = end == text.length ? 0 : end - lms, same = 0;
        if (span && span == last_span)
            while (same <= span &&
                   packed_at(symbols, width, lms + same) == packed_at(symbols, width, last + same))
                same++;
        name += same <= span;
        slots[lms / 2] = name;
        last = lms;
        last_span = span;
    }
    for (uint32_t to = text.length - 1; to >= text.length - text.lms_count;) {
        uint32_t slot = slots[--slot_count];
        at->suffixes[to] = slot - 1;
        to -= slot != 0;
    }
    return name;
}

/* Leaves the LMS suffixes' numbers at the start of the array, in sorted order. */
BY_WIDTH void sort_lms(level *at, unsigned width, stage_progress progress)
{
    uint32_t count = at->text.lms_count, *names = at->suffixes + at->text.length - count;
    uint32_t distinct = lms_name_by_table(&at->text, names);
    if (!distinct) {
        at->cursors = memory_allocate(at->text.alphabet, sizeof *at->cursors);
        sort_segments(at, width);
        free(at->cursors);
        distinct = name_sorted_segments(at, width);
    }
    stage_progress_report(progress, 0.3);
    if (distinct < count)
        sort_packed(pack(names, count, distinct, names), at->suffixes,
                    stage_progress_part(progress, 0.3, 1));
    else
        for (uint32_t i = 0; i < count; i++)
            at->suffixes[names[i]] = i;
}

/* Turns those numbers into positions, moves them to the ends of their buckets, and clears the
 * rest. The cursors must be zero. */
BY_WIDTH void place_lms(const level *at, unsigned width)
{
    const packed_text text = at->text;
    uint32_t *suffixes = at->suffixes, *positions = suffixes + text.length - text.lms_count;
    uint32_t count = 0, *bucket_counts = at->cursors;
    lms_each(lms, &text)
    {
        positions[count++] = lms;
        bucket_counts[packed_at(text.symbols, width, lms)]++;
    }
    for (uint32_t i = 0; i < count; i++) {
        __builtin_prefetch(&positions[suffixes[MIN(i + AHEAD, count - 1)]]);
        suffixes[i] = positions[suffixes[i]];
    }
    memset(suffixes + count, 0, (text.length - count) * sizeof *suffixes);
    for (uint32_t bucket = text.alphabet; bucket-- > 0;)
        for (uint32_t left = bucket_counts[bucket], to = at->starts[bucket + 1]; left; left--) {
            uint32_t lms = suffixes[--count];
            suffixes[count] = 0;
            suffixes[--to] = lms;
        }
}

BY_WIDTH void sort_level(level *at, unsigned width, stage_progress progress)
{
    find_lms_and_buckets(at, width);
    if (at->text.lms_count)
        sort_lms(at, width, stage_progress_part(progress, 0, 0.6));
    at->cursors = memory_allocate(at->text.alphabet, sizeof *at->cursors);
    place_lms(at, width);
    induce(*at, width, true);
    free(at->cursors);
    stage_progress_report(progress, 1);
}

static void sort_packed(packed_text text, uint32_t *suffixes, stage_progress progress)
{
    level at = {.text = text};
    at.suffixes = suffixes;
    at.starts = memory_allocate(text.alphabet + 1, sizeof *at.starts);
    at.text.lms_positions = position_set_make(text.length);
    if (text.width == 1)
        sort_level(&at, 1, progress);
    else if (text.width == 2)
        sort_level(&at, 2, progress);
    else
        sort_level(&at, 4, progress);
    position_set_free(&at.text.lms_positions);
    free(at.starts);
}

void suffix_array_sort(const uint32_t *text, uint32_t length, uint32_t alphabet, uint32_t *suffixes,
                       stage_progress progress)
{
    if (!length)
        return;
    /* A copy in pairs of bytes would cost more memory than it saves time. */
    void *packed = alphabet <= 1 << 8 ? memory_allocate(length, 1) : NULL;
    sort_packed(
        packed ? pack(text, length, alphabet, packed)
               : (packed_text){.symbols = text, .length = length, .alphabet = alphabet, .width = 4},
        suffixes, progress);
    free(packed);
}
