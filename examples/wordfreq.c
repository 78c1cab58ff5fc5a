/* Counts the words of a made-up text, and ranks them. Its hash function is poor on purpose.
 *
 *     cc -O2 -g -I../include wordfreq.c -o wordfreq
 *     sect record ./wordfreq
 *
 * The markers need no library, and do nothing when sect is absent. */
#include <sect.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CHAPTERS = 8, CHAPTER_WORDS = 100000, VOCABULARY = 30000 };
enum { WORD_SIZE = 16, BUCKETS = 4096 };

typedef struct entry {
    struct entry *next;
    unsigned long count;
    char word[WORD_SIZE];
} entry;

static entry entries[VOCABULARY], *buckets[BUCKETS];
static size_t entry_count;

static double random_fraction(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (double)(state >> 11) / (double)(1ULL << 53);
}

/* As in a real text, a few words are common and most are rare. */
static void write_chapter(char *text)
{
    static const char *const syllables[] = {"ka", "lo", "mi", "ne", "su", "ta", "vo", "ri",
                                            "be", "do", "fu", "ga", "hi", "pe", "zu", "wy"};
    SECT_PHASE("write");
    for (int i = 0; i < CHAPTER_WORDS; i++) {
        double fraction = random_fraction();
        unsigned word = 1 + (unsigned)(fraction * fraction * fraction * VOCABULARY);
        for (; word; word /= 16)
            text += sprintf(text, "%s", syllables[word % 16]);
        text += sprintf(text, " ");
    }
}

/* Adding letters sends most words to a few buckets. Try ./wordfreq 31, and profile again. */
static unsigned multiplier = 1;

static unsigned hash_word(const char *word)
{
    unsigned hash = 0;
    for (; *word; word++)
        hash = hash * multiplier + (unsigned char)*word;
    return hash;
}

static entry *find_or_add(const char *word)
{
    entry **link = &buckets[hash_word(word) % BUCKETS];
    while (*link && strcmp((*link)->word, word) != 0)
        link = &(*link)->next;
    if (!*link) {
        *link = &entries[entry_count++];
        snprintf((*link)->word, WORD_SIZE, "%s", word);
    }
    return *link;
}

static void count_words(char *text)
{
    SECT_PHASE("count");
    for (const char *word = strtok(text, " "); word; word = strtok(NULL, " "))
        find_or_add(word)->count++;
}

static int most_frequent_first(const void *a, const void *b)
{
    unsigned long left = ((const entry *)a)->count, right = ((const entry *)b)->count;
    return (left < right) - (left > right);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        multiplier = (unsigned)strtoul(argv[1], NULL, 10);
    static char text[CHAPTER_WORDS * WORD_SIZE];
    for (int chapter = 0; chapter < CHAPTERS; chapter++) {
        SECT_PHASE("chapter");
        write_chapter(text);
        count_words(text);
        sect_counter("distinct_words", (double)entry_count);
    }

    sect_phase_begin("rank");
    qsort(entries, entry_count, sizeof *entries, most_frequent_first);
    sect_phase_end();
    printf("%zu distinct words; the most frequent is '%s', %lu times\n", entry_count,
           entries[0].word, entries[0].count);
    return 0;
}
