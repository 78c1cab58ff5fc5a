#include "analysis/data/lines.h"

#include "analysis/data/landing.h"
#include "analysis/data/subjects.h"
#include "base/hash.h"

/* One subject's part of a line. */
typedef struct {
    annotation_line *line;
    uint32_t subject;
    double cost;
} line_part;

typedef struct {
    annotation *result;
    const char *wanted;
    code_names *names;
    data_subjects subjects;
    ARRAY(annotation_line *) lines;
    ARRAY(line_part) parts;
    map line_numbers, part_numbers;
} tally;

static uint64_t line_key(const annotation *result, const symbols_function *function,
                         const char *file, uint64_t address)
{
    if (result->is_disassembly)
        return hash_mix((uintptr_t)function->module) + address;
    return hash_mix((uintptr_t)file) + (result->is_of_file ? 0 : (uintptr_t)function);
}

static void index_lines(tally *count)
{
    const annotation *result = count->result;
    array_each(block, &result->blocks) {
        array_each(line, &block->lines) {
            map_intern(&count->line_numbers, result->is_disassembly ? 0 : line->line,
                       line_key(result, block->function, block->file, line->address),
                       count->lines.count);
            array_push(&count->lines, line);
        }
    }
}

/* A sample counts for its own line, and for those that its code was inlined at. */
static void add_sample(tally *count, const recording_thread *thread, const recording_sample *sample)
{
    const annotation *result = count->result;
    const recording *run = count->names->run;
    uint32_t location = run->frames.items[sample->stack].location;
    const symbols_location *code = code_names_location(count->names, location);
    if (!symbols_location_holds(code, count->wanted))
        return;
    uint32_t subject = data_subjects_find(&count->subjects, thread, sample).subject;
    uint32_t frames = result->is_disassembly ? 1 : code->frame_count;
    for (uint32_t i = 0; i < frames && count->subjects.subjects.items[subject].scope; i++) {
        const symbols_frame *frame = &code->frames[i];
        uint32_t line = map_get(
            &count->line_numbers, result->is_disassembly ? 0 : frame->line,
            line_key(result, frame->function, frame->file, run->locations.items[location].address));
        if (line == MAP_ABSENT)
            continue;
        line_part *part = array_slot(
            &count->parts, map_intern(&count->part_numbers, line, subject, count->parts.count));
        *part = (line_part){count->lines.items[line], subject, part->cost + sample->cost};
    }
}

static int compare_parts(const void *left, const void *right)
{
    const line_part *a = left, *b = right;
    return COMPARE((uintptr_t)a->line, (uintptr_t)b->line)
               ?: COMPARE(b->cost, a->cost) ?: COMPARE(a->subject, b->subject);
}

static void fill_lines(tally *count)
{
    arena *memory = &count->result->memory;
    array_sort(&count->parts, compare_parts);
    profile_call *next = arena_allocate(memory, count->parts.count + 1, sizeof *next);
    array_each(part, &count->parts) {
        part->line->data = part->line->data ?: next;
        part->line->data_count++;
        const char *name = count->subjects.subjects.items[part->subject].name;
        *next++ = (profile_call){arena_string(memory, name), part->cost};
    }
}

void data_lines_add(annotation *result, const annotation_query *query, code_names *names,
                    const selection *chosen, const char *directory)
{
    if (chosen->filter.cost != COST_CPU || !recording_has_flag(names->run, PROCESS_DATA))
        return;
    tally count = {result, query->function ?: result->function->name, .names = names};
    data_subjects_open(&count.subjects, names);
    index_lines(&count);
    selection_each(thread, sample, chosen, names->run)
        add_sample(&count, thread, sample);
    fill_lines(&count);
    result->has_data = true;
    array_push(&result->notes, landing_doubt(directory, &result->memory)
                                   ?: "'at accesses' is sampled time, cache hits included, and no "
                                      "count of misses");
    map_free(&count.line_numbers);
    map_free(&count.part_numbers);
    array_free(&count.lines);
    array_free(&count.parts);
    data_subjects_close(&count.subjects);
}
