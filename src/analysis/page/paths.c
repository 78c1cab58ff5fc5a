#include "analysis/page/paths.h"

#include <string.h>

#include "analysis/annotate/source_file.h"
#include "analysis/page/content.h"
#include "analysis/paths/hot.h"
#include "analysis/paths/path_summary.h"
#include "analysis/paths/sampled/sampled_costs.h"
#include "analysis/paths/trace/signatures.h"
#include "base/macros.h"
#include "base/short_name.h"
#include "base/units.h"
#include "output/table.h"

/* These bound the size of the page: more paths, steps or runs could not be told apart on a
 * screen. */
enum { MAX_PATHS = 10, MAX_STEPS = 1000, MAX_RUNS = 10000 };
/* Only single lines are embedded, so a file may be large; a line is cut to about a screen's
 * width. */
enum { MAX_FILE_BYTES = 64 << 20, MAX_LINE_BYTES = 200 };
/* Finding the paths of a longer trace would hold up the whole page. */
enum { MAX_MILLION_BLOCKS = 500 };

typedef struct {
    uint64_t start, end;
} span;

typedef struct {
    sequence run;
    path_list hot;
    uint64_t duration;
    symbols *sources; /* Where the text of lines comes from, or NULL for none. */
    map text_by_file;
    ARRAY(const char *) texts;

    sampled_sequence sampled; /* Of a recording, as is the next. */
    bool is_cost_time;
    path_signatures signatures; /* Of a trace, as is the next. */
    uint64_t *process_starts;
} describer;

static const char *text_of_file(describer *self, const char *file)
{
    uint32_t number = map_intern(&self->text_by_file, 0, (uintptr_t)file, self->texts.count);
    if (number == self->texts.count)
        array_push(&self->texts,
                   source_file_read(self->sources, file, MAX_FILE_BYTES, &self->run.memory).text);
    return self->texts.items[number];
}

/* NULL where there is none. */
static json_t *line_json(describer *self, const sequence_symbol *symbol)
{
    const char *rest =
        self->sources && symbol->file && symbol->line ? text_of_file(self, symbol->file) : NULL;
    for (uint32_t line = 1; rest && line < symbol->line; line++)
        rest = (rest = strchr(rest, '\n')) ? rest + 1 : NULL;
    if (!rest)
        return NULL;
    rest += strspn(rest, " \t");
    size_t length = MIN(strcspn(rest, "\r\n"), MAX_LINE_BYTES);
    return table_json_string(arena_copy(&self->run.memory, rest, length));
}

static void add_costs(const describer *self, json_t *object, double weight, const double *costs)
{
    json_object_set_new(object, "share", json_real(weight / (double)self->run.total_weight));
    if (self->signatures.steps)
        json_object_set_new(object, "missRate",
                            json_real(1000 * costs[SIGNATURE_D1_MISSES] / MAX(weight, 1)));
}

/* Leaves the key out if no sample fell in such occurrences. */
static void add_mean(json_t *object, const char *key, double sum_ns, double count)
{
    if (sum_ns > 0 && count > 0)
        json_object_set_new(object, key, json_real(sum_ns / count / NS_PER_SECOND));
}

static void add_comparison(json_t *object, const double *costs)
{
    add_mean(object, "typical", costs[SAMPLED_TYPICAL_COST], costs[SAMPLED_TYPICAL_COUNT]);
    add_mean(object, "slowest", costs[SAMPLED_SLOW_COST], costs[SAMPLED_SLOW_COUNT]);
}

static json_t *step_json(describer *self, size_t index, uint32_t step)
{
    const path *listed = &self->hot.paths.items[index];
    const sequence_symbol *symbol = &self->run.symbols.items[listed->steps[step]];
    json_t *object = json_pack(
        "{so so so si so*}", "name", table_json_string(symbol->function ?: symbol->label), "module",
        table_json_string(symbol->module ?: ""), "file", table_json_string(symbol->file ?: ""),
        "line", (int)symbol->line, "text", line_json(self, symbol));
    if (symbol->brief)
        json_object_set_new(object, "label",
                            table_json_string(short_name_folded(&self->run.memory, symbol->brief)));
    double costs[SIGNATURE_PARTS] = {0};
    for (uint32_t part = 0; self->signatures.steps && part < listed->part_count; part++)
        signatures_add_step(&self->signatures, &self->hot, index, part, step, costs);
    path_part sampled = {0};
    for (uint32_t part = 0; !self->signatures.steps && part < listed->part_count; part++)
        sampled_costs_add_step(&self->sampled, &self->run, &listed->parts[part], step, &sampled);
    add_costs(self, object, costs[SIGNATURE_INSTRUCTIONS] + (double)sampled.weight, costs);
    if (self->is_cost_time)
        add_comparison(object, sampled.costs);
    if (step && !self->signatures.steps &&
        self->sampled.spans.items[*listed->positions + step].is_tied)
        json_object_set_new(object, "isTied", json_true());
    return object;
}

static span span_of(const describer *self, size_t index, const path_part *part, uint32_t occurrence)
{
    const path *listed = &self->hot.paths.items[index];
    if (!self->signatures.spans) {
        const sampled_span *first = &self->sampled.spans.items[part->positions[occurrence]];
        return (span){page_time(first->start_ns), page_time(first[listed->length - 1].end_ns) + 1};
    }
    size_t ordinal = (size_t)(part->positions - listed->positions) + occurrence;
    const uint64_t *ends = self->signatures.spans[index] + 2 * ordinal;
    uint64_t before = self->process_starts[self->run.threads.items[part->thread].process];
    return (span){before + ends[0], before + ends[1]};
}

/* Where a path has many occurrences, those within a short time become one run. */
static json_t *runs_json(const describer *self, size_t index, const path_part *part)
{
    static const char *const keys[] = {"start", "end", "busy", "count"};
    json_t *runs = json_pack("{si s[] s[] s[] s[]}", "thread",
                             (int)self->run.threads.items[part->thread].thread, keys[0], keys[1],
                             keys[2], keys[3]);
    const path *listed = &self->hot.paths.items[index];
    uint64_t longest =
        listed->count > MAX_RUNS ? self->duration / MAX_RUNS * listed->part_count : 0;
    for (uint32_t i = 0; i < part->count;) {
        span whole = span_of(self, index, part, i++), next;
        uint64_t busy = whole.end - whole.start, count = part->times / part->count;
        for (; i < part->count &&
               (next = span_of(self, index, part, i)).start < whole.start + longest;
             i++) {
            whole.end = next.end;
            busy += next.end - next.start;
            count++;
        }
        const uint64_t values[] = {whole.start, whole.end, busy, count};
        for (size_t key = 0; key < COUNT_OF(keys); key++)
            json_array_append_new(json_object_get(runs, keys[key]),
                                  json_integer((json_int_t)values[key]));
    }
    return runs;
}

/* Counts the gaps between occurrences by the number of bits in their length. */
static json_t *reuses_json(const path *listed)
{
    uint64_t counts[33] = {0};
    for (const path_part *part = listed->parts; part < listed->parts + listed->part_count; part++) {
        counts[0] += part->times - part->count;
        for (uint32_t i = 1; i < part->count; i++) {
            uint32_t gap = part->positions[i] - part->positions[i - 1] - listed->length;
            counts[gap ? 32 - __builtin_clz(gap) : 0]++;
        }
    }
    size_t used = COUNT_OF(counts);
    while (used && !counts[used - 1])
        used--;
    json_t *list = json_array();
    for (size_t i = 0; i < used; i++)
        json_array_append_new(list, json_integer((json_int_t)counts[i]));
    return list;
}

static json_t *path_json(describer *self, size_t index)
{
    const path *listed = &self->hot.paths.items[index];
    json_t *steps = json_array(), *threads = json_array();
    for (uint32_t step = 0; step < MIN(listed->length, MAX_STEPS); step++)
        json_array_append_new(steps, step_json(self, index, step));
    for (uint32_t part = 0; part < listed->part_count; part++)
        json_array_append_new(threads, runs_json(self, index, &listed->parts[part]));
    const char *name =
        short_name_folded(&self->run.memory, path_summary(&self->run.memory, &self->run, listed));
    path_part total = path_total(listed);
    json_t *object = json_pack("{so sI si so so}", "name", table_json_string(name), "count",
                               (json_int_t)total.times, "length", (int)listed->length, "steps",
                               steps, "threads", threads);
    json_object_set_new(object, "reuses", reuses_json(listed));
    add_costs(self, object, (double)listed->weight, total.costs);
    if (self->is_cost_time)
        add_comparison(object, total.costs);
    return object;
}

static void find_paths(describer *self)
{
    sequence_finish(&self->run);
    hot_query query = HOT_USUAL;
    query.limit = MAX_PATHS;
    self->hot = hot_find(&self->run, &query);
}

/* Also frees the describer's parts. `absence` is NULL if all went well. */
static json_t *finish(describer *self, const char *basis, const char *absence)
{
    json_t *paths = json_array();
    for (size_t i = 0; !absence && i < self->hot.paths.count; i++)
        json_array_append_new(paths, path_json(self, i));
    json_t *described = json_pack("{so ss so*}", "paths", paths, "basis", basis, "absence",
                                  absence ? table_json_string(absence) : NULL);
    signatures_free(&self->signatures);
    sampled_sequence_free(&self->sampled);
    array_free(&self->texts);
    map_free(&self->text_by_file);
    path_list_free(&self->hot);
    sequence_free(&self->run);
    return described;
}

json_t *paths_of_recording(code_names *names)
{
    describer self = {sequence_start(), .duration = page_time(names->run->duration_ns)};
    failure why;
    profile_filter filter = PROFILE_EVERYTHING;
    filter.cost = listed_samples_usual_cost(names->run);
    selection chosen;
    bool done = selection_make(&chosen, names, &filter, &why) &&
                sampled_sequence_build(&self.sampled, &self.run, names, &chosen,
                                       (sampled_options){.folds_loops = true}, &why);
    if (done) {
        find_paths(&self);
        sampled_costs_measure(&self.sampled, &self.hot);
        self.is_cost_time = chosen.cost->unit == UNIT_NANOSECONDS;
    }
    json_t *described = finish(&self, "Sampled", done ? NULL : why.text);
    if (done)
        json_object_set_new(described, "cost", table_json_string(chosen.cost->meaning));
    selection_free(&chosen);
    return described;
}

json_t *paths_of_trace(replay_source *source, const cache_setup *caches, bool with_text)
{
    describer self = {sequence_start(), .sources = with_text ? source->names : NULL};
    size_t count = trace_process_count(source->whole);
    self.process_starts = arena_allocate(&self.run.memory, count, sizeof(uint64_t));
    uint64_t blocks = 0;
    for (size_t i = 0; i < count; i++) {
        const trace_totals *totals = &trace_process_at(source->whole, i)->totals;
        self.process_starts[i] = self.duration;
        self.duration += totals->instructions;
        blocks += totals->blocks;
    }
    reduced_trace reduced = {.run = &self.run};
    failure why;
    bool done = blocks <= MAX_MILLION_BLOCKS * 1000000ULL ||
                fail(&why, "A page has no paths for over %d million blocks: use sect-paths hot.",
                     MAX_MILLION_BLOCKS);
    miss_stream *misses = done ? miss_stream_start(source->whole, caches) : NULL;
    done = done && reduced_choose_steps(&reduced, source, FLOW_BY_REGION, &why) &&
           reduced_list_steps(&reduced, source, &why);
    if (done) {
        find_paths(&self);
        done = signatures_measure(&self.signatures, &self.hot, &reduced, source,
                                  &(signature_query){misses, .with_spans = true}, &why);
    }
    miss_stream_free(misses);
    reduced_free(&reduced);
    json_int_t duration = (json_int_t)self.duration;
    json_t *described = finish(&self, "Counted", done ? NULL : why.text);
    json_object_set_new(described, "duration", json_integer(duration));
    return described;
}
