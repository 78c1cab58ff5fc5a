/* Merges each process's phases and counters into the recording's. */
#include <string.h>

#include "analysis/recording/loader.h"
#include "base/macros.h"
#include "base/text.h"

static uint32_t intern_phase(loader *all, uint32_t parent, const char *name)
{
    recording *run = all->run;
    uint32_t index = map_intern(&all->phases, parent, (uintptr_t)name, run->phases.count);
    if (index == run->phases.count)
        array_push(&run->phases, (recording_phase){
                                     .name = name,
                                     .parent = parent,
                                     .depth = parent ? run->phases.items[parent].depth + 1 : 0,
                                     .durations = arena_allocate(&run->memory, DURATION_BUCKETS,
                                                                 sizeof(uint64_t)),
                                 });
    return index;
}

static recording_location site_of(process_loader *load, const marker_block *block)
{
    uint32_t module = map_get(&load->modules, 0, block->module);
    return (recording_location){module == MAP_ABSENT ? 0 : block->address, module};
}

static void define_phase(process_loader *load, const marker_block *block, const char *name)
{
    uint32_t parent = markers_phase(load, block->parent);
    if (load->run->phases.items[parent].depth + 1 == LOADER_MAX_PHASE_DEPTH) {
        loader_note_excess(load, "phases", LOADER_MAX_PHASE_DEPTH);
        parent = 0;
    }
    uint32_t index = intern_phase(load->all, parent, name);
    map_intern(&load->phases, 0, block->id, index);
    recording_phase *phase = &load->run->phases.items[index];
    if (!phase->site.address)
        phase->site = site_of(load, block);
    phase->total_ns += block->total_ns;
    array_push(&load->run->phase_parts,
               (recording_phase_part){load->index, index, block->total_ns});
    for (unsigned i = 0; i < DURATION_BUCKETS; i++) {
        phase->durations[i] += block->durations[i];
        phase->count += block->durations[i];
    }
}

static void define_counter(process_loader *load, const marker_block *block, const char *name)
{
    map_intern(&load->counters, 0, block->id, load->counter_names.count);
    array_push(&load->counter_names, name);
    array_push(&load->run->counter_sites, (recording_counter_site){name, site_of(load, block)});
    double value;
    memcpy(&value, &(uint64_t){block->value_bits}, sizeof value);
    uint64_t set_ns = block->value_ns, skipped_ns = load->process->skipped_ns;
    if (set_ns)
        markers_add_value(load, block->id,
                          load->process->start_ns + set_ns - MIN(skipped_ns, set_ns), value);
}

static int compare_ids(const void *left, const void *right)
{
    const marker_block *a = left, *b = right;
    return COMPARE(a->id, b->id);
}

/* A parent's id is below its child's. */
void markers_define(process_loader *load)
{
    array_sort(&load->pending_markers, compare_ids);
    array_each(block, &load->pending_markers) {
        char bytes[MARKER_NAME_SIZE + 1] = "";
        memcpy(bytes, block->name, MARKER_NAME_SIZE);
        const char *name = string_pool_intern(&load->run->strings, bytes);
        if (block->kind == MARKER_PHASE)
            define_phase(load, block, name);
        else if (block->kind == MARKER_COUNTER)
            define_counter(load, block, name);
    }
    array_free(&load->pending_markers);
}

uint32_t markers_phase(process_loader *load, uint64_t number)
{
    uint32_t index = number ? map_get(&(load->phase_file ?: load)->phases, 0, number) : 0;
    load->refers_to_nothing |= index == MAP_ABSENT;
    return index == MAP_ABSENT ? 0 : index;
}

void markers_add_value(process_loader *load, uint64_t number, uint64_t time_ns, double value)
{
    uint32_t index = map_get(&load->counters, 0, number);
    if (index >= load->counter_names.count) {
        load->refers_to_nothing = true;
        return;
    }
    array_push(&load->run->values,
               (recording_value){time_ns, value, load->counter_names.items[index], load->index});
}

void markers_shorten(process_loader *load, uint64_t number, uint64_t excess_ns)
{
    uint32_t phase = markers_phase(load, number);
    array_each(part, &load->run->phase_parts) {
        if (part->process != load->index || part->phase != phase)
            continue;
        excess_ns = MIN(excess_ns, part->total_ns);
        part->total_ns -= excess_ns;
        load->run->phases.items[phase].total_ns -= excess_ns;
    }
}

static int compare_instances(const void *left, const void *right)
{
    const recording_instance *a = left, *b = right;
    return COMPARE(a->phase, b->phase)
               ?: COMPARE(a->start_ns, b->start_ns) ?: COMPARE(b->open, a->open);
}

/* A phase is a whole path, so it cannot nest in itself: a beginning is still open only when it
 * comes last, and after the last end. */
void markers_match_instances(recording *run, recording_thread *thread)
{
    array_sort(&thread->instances, compare_instances);
    recording_instance *items = thread->instances.items;
    size_t kept = 0, count = thread->instances.count;
    for (size_t i = 0; i < count; i++) {
        recording_instance instance = items[i];
        bool is_last = i + 1 == count || items[i + 1].phase != instance.phase;
        bool is_covered = kept && items[kept - 1].phase == instance.phase &&
                          items[kept - 1].end_ns > instance.start_ns;
        if (!instance.phase || (instance.open && (!is_last || is_covered)))
            continue;
        if (instance.open)
            instance.end_ns = MAX(thread->end_ns, instance.start_ns);
        else
            run->phases.items[instance.phase].logged++;
        items[kept++] = instance;
    }
    thread->instances.count = kept;
}

/* Whether a slash in the name would make it read as a path through one of its siblings. */
static bool reads_as_nested(loader *load, const recording_phase *phase)
{
    for (const char *slash = phase->name; (slash = strchr(slash, '/')); slash++) {
        char start[MARKER_NAME_SIZE + 1] = "";
        memcpy(start, phase->name, slash - phase->name);
        const char *sibling = string_pool_intern(&load->run->strings, start);
        if (map_get(&load->phases, phase->parent, (uintptr_t)sibling) != MAP_ABSENT)
            return true;
    }
    return false;
}

static const char *path_of(loader *load, const recording_phase *phase)
{
    char buffer[MARKER_NAME_SIZE * 2 + 1];
    text name = TEXT_IN(buffer);
    bool escape = reads_as_nested(load, phase);
    for (const char *at = phase->name; *at; at++) {
        text_add(&name, escape && (*at == '/' || *at == '\\') ? "\\" : "");
        text_add_bytes(&name, at, 1);
    }
    const char *parent = phase->parent ? load->run->phases.items[phase->parent].path : "";
    return arena_format(&load->run->memory, "%s%s%s", parent, phase->parent ? "/" : "", buffer);
}

static int compare_values(const void *left, const void *right)
{
    const recording_value *a = left, *b = right;
    return COMPARE(a->time_ns, b->time_ns)
               ?: COMPARE(a->process, b->process) ?: strcmp(a->name, b->name);
}

/* A counter's last value is in its marker, and most often in a log too. */
static void drop_repeated_values(recording *run)
{
    size_t kept = 0;
    array_each(value, &run->values)
        if (!kept || compare_values(value, &run->values.items[kept - 1]))
            run->values.items[kept++] = *value;
    run->values.count = kept;
}

void markers_finish(loader *load)
{
    array_each(phase, &load->run->phases)
        phase->path = path_of(load, phase);
    array_sort(&load->run->values, compare_values);
    drop_repeated_values(load->run);
}
