#include "cli/common/process_label.h"

#include <fnmatch.h>
#include <string.h>

#include "base/macros.h"
#include "base/text.h"

/* Enough for an input and an output, and it leaves the table its width. */
enum { MOST_WORDS = 2 };

typedef ARRAY(const char *) word_list;

/* Compilers hand each other files with random names, which tell a reader nothing. */
static bool is_temporary(const char *word)
{
    return fnmatch("*/cc??????.*", word, 0) == 0;
}

/* The distinct arguments, and first "" for the process itself. */
static word_list words_of(process_labels *labels, const recording_process *process)
{
    word_list words = {0};
    map seen = {0};
    arena scratch = {0};
    char *rest = arena_string(&scratch, process->command);
    strsep(&rest, " ");
    for (const char *word = ""; word; word = strsep(&rest, " ")) {
        word = string_pool_intern(&labels->words, word);
        if (!is_temporary(word) &&
            map_intern(&seen, 0, (uintptr_t)word, words.count) == words.count)
            array_push(&words, word);
    }
    map_free(&seen);
    arena_free(&scratch);
    return words;
}

static uint32_t *count_of(process_labels *labels, const recording_process *process,
                          const char *word)
{
    uint32_t program = string_pool_number(&labels->words, process->program);
    uint32_t number = map_intern(&labels->numbers, program, (uintptr_t)word, labels->numbers.count);
    return array_slot(&labels->counts, number);
}

static void count_words(process_labels *labels)
{
    array_each(process, &labels->run->processes) {
        word_list words = words_of(labels, process);
        array_each(word, &words)
            ++*count_of(labels, process, *word);
        array_free(&words);
    }
}

/* "src/parser.c", "parser.c" and "parser.o" say the same. */
static bool has_stem_of(const char *a, const char *b)
{
    a = text_base_name(a);
    b = text_base_name(b);
    size_t length = strcspn(a, ".");
    return length && length == strcspn(b, ".") && strncmp(a, b, length) == 0;
}

const char *process_label(process_labels *labels, const recording_process *process, arena *memory)
{
    if (!labels->counts.count)
        count_words(labels);
    word_list words = words_of(labels, process);
    uint32_t namesakes = *count_of(labels, process, string_pool_intern(&labels->words, "")),
             fewest = namesakes;
    array_each(word, &words) {
        uint32_t count = *count_of(labels, process, *word);
        fewest = MIN(fewest, count);
    }
    const char *label = process->program, *last = "";
    size_t shown = 0;
    array_each(word, &words) {
        if (fewest == namesakes || *count_of(labels, process, *word) > fewest ||
            has_stem_of(last, *word) || shown++ >= MOST_WORDS)
            continue;
        label = arena_format(memory, "%s %s", label, *word);
        last = *word;
    }
    array_free(&words);
    return label;
}

void process_labels_free(process_labels *labels)
{
    string_pool_free(&labels->words);
    map_free(&labels->numbers);
    array_free(&labels->counts);
}
