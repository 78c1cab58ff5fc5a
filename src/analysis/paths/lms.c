#include "analysis/paths/lms.h"

#include <string.h>

#include "base/array.h"
#include "base/hash.h"
#include "base/map.h"

enum {
    /* Give up when more than one segment in this many is new: induced sorting is then faster. */
    LEAST_REUSE = 8,
    BATCH = 64, /* Table slots prefetched together, so that their cache misses overlap. */
};

typedef struct {
    uint64_t first_symbols; /* As many as fit, to be compared as one number. */
    uint32_t start, length;
    uint32_t number; /* In the order of first appearance. */
} segment;

typedef struct {
    const packed_text *text;
    map by_content;
    ARRAY(segment) distinct;
} segment_table;

/* Up to eight bytes are their own key. It reads as far as eight bytes from the start. */
static inline uint64_t content_key(const char *bytes, size_t size)
{
    uint64_t word, key = 0;
    memcpy(&word, bytes, sizeof word);
    if (size <= sizeof word)
        return word << (sizeof word - size) * 8;
    for (size_t at = 0; at + sizeof word < size; at += sizeof word) {
        memcpy(&word, bytes + at, sizeof word);
        key = hash_mix(key ^ word);
    }
    memcpy(&word, bytes + size - sizeof word, sizeof word);
    return key ^ word;
}

static uint32_t add_segment(segment_table *table, uint32_t start, uint32_t length)
{
    const packed_text *text = table->text;
    segment added = {0, start, length, (uint32_t)table->distinct.count};
    bool is_last = start + length == text->length;
    uint64_t padding = is_last ? 0 : ~0ULL >> (64 - 8 * text->width);
    for (uint32_t i = 0; i < sizeof added.first_symbols / text->width; i++)
        added.first_symbols =
            added.first_symbols << 8 * text->width |
            (i < length ? packed_at(text->symbols, text->width, start + i) : padding);
    return array_push(&table->distinct, added)->number;
}

typedef struct {
    uint64_t key;
    uint32_t start, length;
} pending_segment;

static inline pending_segment prepare(const segment_table *table, uint32_t start, uint32_t length)
{
    const packed_text *text = table->text;
    const char *bytes = (const char *)text->symbols + (size_t)start * text->width;
    size_t size = (size_t)length * text->width;
    char padded[sizeof(uint64_t)] = {0};
    if ((size_t)(text->length - start) * text->width < sizeof padded)
        bytes = memcpy(padded, bytes, size);
    uint64_t key = content_key(bytes, size);
    map_prefetch(&table->by_content, length, key);
    return (pending_segment){key, start, length};
}

/* Numbers a batch of segments. Returns false if two different segments have the same key. */
static bool number_batch(segment_table *table, const pending_segment *batch, size_t count,
                         uint32_t *numbers)
{
    const char *bytes = table->text->symbols;
    size_t width = table->text->width;
    for (size_t i = 0; i < count; i++) {
        pending_segment next = batch[i];
        uint32_t fresh = (uint32_t)table->distinct.count;
        numbers[i] = map_intern(&table->by_content, next.length, next.key, fresh);
        if (numbers[i] == fresh)
            add_segment(table, next.start, next.length);
        else if (next.length * width > sizeof next.key &&
                 memcmp(bytes + next.start * width,
                        bytes + table->distinct.items[numbers[i]].start * width,
                        next.length * width) != 0)
            return false;
    }
    return true;
}

/* Where one segment is a prefix of the other, it ends in an S-type suffix and the other has an
 * L-type there, so the longer sorts first. The last segment ends with the text, which is less than
 * any symbol. */
static int compare_segments(const void *left, const void *right, void *context)
{
    const segment *a = left, *b = right;
    const packed_text *text = context;
    int order = COMPARE(a->first_symbols, b->first_symbols);
    for (uint32_t i = 0; !order && i < MIN(a->length, b->length); i++)
        order = COMPARE(packed_at(text->symbols, text->width, a->start + i),
                        packed_at(text->symbols, text->width, b->start + i));
    return order
               ?: COMPARE(b->start + b->length == text->length, a->start + a->length == text->length)
                      ?: COMPARE(b->length, a->length);
}

/* Whether to give up early. New segments are most frequent at first, but a rate far over the limit
 * will not recover. */
static bool is_hopeless(const segment_table *table, size_t seen)
{
    size_t most = table->text->lms_count / LEAST_REUSE;
    return table->distinct.count > MIN(most, (most / 4 + seen) / 3);
}

static bool number_segments(segment_table *table, uint32_t *numbers)
{
    const packed_text *text = table->text;
    pending_segment batch[BATCH];
    size_t waiting = 0, seen = 0;
    uint32_t start = 0; /* Position 0 is never LMS. */
    lms_each(lms, text)
    {
        if (start)
            batch[waiting++] = prepare(table, start, lms - start + 1);
        start = lms;
        if (waiting < BATCH)
            continue;
        if (!number_batch(table, batch, BATCH, numbers + seen) || is_hopeless(table, seen + BATCH))
            return false;
        seen += BATCH;
        waiting = 0;
    }
    numbers[seen + waiting] = add_segment(table, start, text->length - start);
    return number_batch(table, batch, waiting, numbers + seen);
}

uint32_t lms_name_by_table(const packed_text *text, uint32_t *names)
{
    segment_table table = {.text = text};
    uint32_t count = number_segments(&table, names) ? (uint32_t)table.distinct.count : 0;
    map_free(&table.by_content);
    if (count) {
        qsort_r(table.distinct.items, count, sizeof(segment), compare_segments, (void *)text);
        uint32_t *ranks = memory_allocate(count, sizeof *ranks);
        for (uint32_t rank = 0; rank < count; rank++)
            ranks[table.distinct.items[rank].number] = rank;
        for (uint32_t i = 0; i < text->lms_count; i++)
            names[i] = ranks[names[i]];
        free(ranks);
    }
    array_free(&table.distinct);
    return count;
}
