/* Reads the source of a block. */
#include <errno.h>
#include <string.h>

#include "analysis/annotate/listing.h"
#include "analysis/annotate/source_file.h"
#include "base/macros.h"

/* Beyond even generated source. It bounds memory, since the path may name any file. */
enum { MAX_SOURCE_MIB = 64 };

/* Gives the text, in `scratch`; or NULL, with a note. */
static const char *read_source(annotation *result, const annotation_block *block, arena *scratch)
{
    const stack_module *module = block->first.place->module;
    source_file file =
        source_file_read(symbols_owner(module->names), block->file, MAX_SOURCE_MIB << 20, scratch);
    if (!file.text) {
        const char *trouble =
            file.error == EILSEQ ? "it is not text"
            : file.error == EFBIG
                ? arena_format(scratch, "it is larger than %d MiB", MAX_SOURCE_MIB)
                : arena_format(scratch, "%s: if it has moved, give --source-map OLD=NEW",
                               strerror(file.error));
        listing_remark(&result->notes,
                       arena_format(&result->memory, "cannot read %s: %s", block->file, trouble));
        return NULL;
    }

    if (module->binary.modified_ns && file.modified_ns > module->binary.modified_ns)
        listing_remark(&result->warnings,
                       arena_format(&result->memory,
                                    "%s is newer than %s, so costs may be beside the wrong lines: "
                                    "rebuild and record again",
                                    block->file, symbols_module_name(module->names)));
    return file.text;
}

/* The line of the function's first instruction, which is where a reader wants to start; or 0. */
static uint32_t opening_line(const annotation_block *block)
{
    const stack_place *place = block->first.place;
    const symbols_location *entry = symbols_find(place->module->names, place->code->start);
    const symbols_frame *outermost = &entry->frames[entry->frame_count - 1];
    bool is_own = outermost->function == block->function && outermost->file == block->file;
    return is_own ? outermost->line : 0;
}

/* Costs that have no line, or one past the file's end, stay without text. */
static void merge_text(annotation *result, annotation_block *block, const char *text,
                       uint64_t first, uint64_t last)
{
    annotation_lines costly = block->lines;
    block->lines = (annotation_lines){0};
    size_t next = 0;
    if (costly.items[0].line == 0)
        array_push(&block->lines, costly.items[next++]);
    for (uint32_t number = 1; *text && number <= last; number++) {
        size_t length = strcspn(text, "\r\n");
        if (number >= first) {
            annotation_line line = {.file = block->file, .line = number};
            if (next < costly.count && costly.items[next].line == number)
                line = costly.items[next++];
            line.text = listing_copy_line(&result->memory, text, length);
            array_push(&block->lines, line);
        }
        text += length + (text[length] != '\0') + (strncmp(text + length, "\r\n", 2) == 0);
    }
    while (next < costly.count)
        array_push(&block->lines, costly.items[next++]);
    array_free(&costly);
}

bool listing_add_source(annotation *result, annotation_block *block, uint32_t context)
{
    const annotation_line *lines = block->lines.items;
    uint64_t last = lines[block->lines.count - 1].line;
    if (!block->file || !last)
        return false;
    uint64_t first = lines[0].line ?: lines[1].line, opening = opening_line(block);
    first = MIN(first - MIN(first, context), opening ? opening - 1 : first);

    arena scratch = {0};
    const char *text = read_source(result, block, &scratch);
    if (text)
        merge_text(result, block, text, first, last + context);
    arena_free(&scratch);
    return text != NULL;
}
