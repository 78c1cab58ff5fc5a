/* Merges each process's modules and stack frames into the recording's. */

#include "analysis/recording/loader.h"
#include "base/hash.h"
#include "base/macros.h"

/* Copies of one build on several hosts differ in their times, so a build id counts for more. */
static uint64_t identity_of(const recording_module *module)
{
    return module->build_id_size ? hash_bytes(module->build_id, module->build_id_size)
                                 : hash_mix(module->size) ^ module->modified_ns;
}

enum { BY_PATH, BY_IDENTITY, OBSERVED_BY_IDENTITY }; /* Groups of the loader's `modules`. */

/* The agent has the path that a library was loaded by, and an observer the one that its links lead
 * to. Gives the module that the other has defined, or else the index for a new one. */
static uint32_t find_alias(const process_loader *load, const recording_module *module)
{
    uint32_t index =
        map_get(&load->all->modules, load->phase_file ? BY_IDENTITY : OBSERVED_BY_IDENTITY,
                identity_of(module));
    bool has_identity = module->build_id_size || module->size;
    return index != MAP_ABSENT && has_identity ? index : load->run->modules.count;
}

static uint32_t intern_module(process_loader *load, recording_module module)
{
    recording *run = load->run;
    uint64_t key = hash_mix((uintptr_t)module.path) ^ identity_of(&module);
    uint32_t index = map_get(&load->all->modules, BY_PATH, key);
    if (index == MAP_ABSENT)
        index = map_intern(&load->all->modules, BY_PATH, key, find_alias(load, &module));
    if (index == run->modules.count) {
        map_intern(&load->all->modules, BY_IDENTITY, identity_of(&module), index);
        if (load->phase_file)
            map_intern(&load->all->modules, OBSERVED_BY_IDENTITY, identity_of(&module), index);
        module.build_id = (uint8_t *)arena_copy(&run->memory, (const char *)module.build_id,
                                                module.build_id_size);
        array_push(&run->modules, module);
    }
    return index;
}

static void define_module(process_loader *load, const module_record *record)
{
    recording_module module = {.path = log_intern_name(load->run, record->path),
                               .process = load->index,
                               .build_id = record->build_id.at,
                               .build_id_size = record->build_id.end - record->build_id.at,
                               .size = record->size,
                               .modified_ns = record->modified_ns};
    map_intern(&load->modules, 0, record->number, intern_module(load, module));
}

static void keep_frames(process_loader *load, decoder fields)
{
    uint8_t length[MAX_NUMBER_BYTES];
    size_t size = fields.end - fields.at;
    array_push(&load->pending_frames,
               (pending_frames){records_frames(fields).node, load->frame_bytes.count});
    array_append(&load->frame_bytes, length, encode_number(length, size) - length);
    array_append(&load->frame_bytes, fields.at, size);
}

void stacks_collect(process_loader *load, record_cursor *at)
{
    module_record module;
    if (at->kind == RECORD_FRAMES)
        keep_frames(load, at->fields);
    else if (at->kind == RECORD_MODULE && records_module(at, &module) && module.number)
        define_module(load, &module);
}

uint32_t stacks_module(process_loader *load, uint64_t number)
{
    uint32_t index = map_get(&load->modules, 0, number);
    if (index != MAP_ABSENT)
        return index;
    load->refers_to_nothing |= number != 0;
    index = map_intern(&load->modules, 0, 0, load->run->modules.count);
    if (index == load->run->modules.count)
        array_push(&load->run->modules, (recording_module){.process = load->index});
    return index;
}

static uint32_t intern_frame(process_loader *load, uint32_t caller, uint32_t module,
                             uint64_t address)
{
    loader *all = load->all;
    recording *run = all->run;
    array_extend(&all->depths, NODE_FIRST);
    if (all->depths.items[caller] == LOADER_MAX_STACK_DEPTH) {
        loader_note_excess(load, "a stack", LOADER_MAX_STACK_DEPTH);
        caller = NODE_CUT;
    }
    uint32_t location = map_intern(&all->locations, module, address, run->locations.count);
    if (location == run->locations.count)
        array_push(&run->locations, (recording_location){address, module});
    while (all->first_callees.count <= caller)
        array_push(&all->first_callees, 0);
    uint32_t frame = all->first_callees.items[caller];
    if (!frame)
        frame = all->first_callees.items[caller] = run->frames.count;
    else if (run->frames.items[frame].location != location)
        frame = map_intern(&all->frames, caller, location, run->frames.count);
    if (frame == run->frames.count) {
        array_push(&run->frames, (recording_frame){caller, location});
        array_push(&all->depths, all->depths.items[caller] + 1);
    }
    return frame;
}

bool stacks_has_frame(const process_loader *load, uint64_t number)
{
    return number < NODE_FIRST + load->early_frames.count ||
           map_get(&load->frames, 0, number) != MAP_ABSENT;
}

static uint32_t frame_numbered(process_loader *load, uint64_t number)
{
    if (number < NODE_FIRST)
        return number;
    if (number - NODE_FIRST < load->early_frames.count)
        return load->early_frames.items[number - NODE_FIRST];
    uint32_t frame = map_get(&load->frames, 0, number);
    load->refers_to_nothing |= frame == MAP_ABSENT;
    return frame == MAP_ABSENT ? NODE_CUT : frame;
}

static void define_frames(process_loader *load, frames_record frames)
{
    uint32_t frame = frame_numbered(load, frames.parent);
    while (records_next_frame(&frames)) {
        frame = intern_frame(load, frame, stacks_module(load, frames.module), frames.address);
        if (frames.node == NODE_FIRST + load->early_frames.count)
            array_push(&load->early_frames, frame);
        else
            map_intern(&load->frames, 0, frames.node, frame);
    }
    load->process->damaged |= frames.fields.failed;
}

static int compare_first_nodes(const void *left, const void *right)
{
    const pending_frames *a = left, *b = right;
    return COMPARE(a->first_node, b->first_node);
}

/* A parent's number is below its child's, so in this order the parent comes first. */
void stacks_define_frames(process_loader *load, bool may_wait)
{
    typeof(load->pending_frames) records = load->pending_frames;
    byte_buffer bytes = load->frame_bytes;
    load->pending_frames = (typeof(records)){0};
    load->frame_bytes = (byte_buffer){0};
    array_sort(&records, compare_first_nodes);
    if (load->copy && records.count && records.items[0].first_node >= NODE_FIRST)
        load->skipped_nodes = records.items[0].first_node - NODE_FIRST;
    array_each(record, &records) {
        decoder fields = decode_string(
            &(decoder){bytes.items + record->offset, bytes.items + bytes.count, false});
        frames_record frames = records_frames(fields);
        if (may_wait && !stacks_has_frame(load, frames.parent))
            keep_frames(load, fields);
        else
            define_frames(load, frames);
    }
    array_free(&records);
    array_free(&bytes);
}

/* As intern_frame(), but it adds nothing. */
static uint32_t find_leaf(const process_loader *load, uint32_t caller, uint64_t module_number,
                          uint64_t address)
{
    const loader *all = load->all;
    uint32_t module = map_get(&load->modules, 0, module_number);
    module = module == MAP_ABSENT ? map_get(&load->modules, 0, 0) : module;
    uint32_t location = map_get(&all->locations, module, address);
    uint32_t first = caller < all->first_callees.count ? all->first_callees.items[caller] : 0;
    if (first && all->run->frames.items[first].location == location)
        return first;
    return map_get(&all->frames, caller, location);
}

uint32_t stacks_leaf(process_loader *load, uint64_t callers, uint64_t module, uint64_t address)
{
    uint32_t caller = frame_numbered(load, callers);
    return load->all->is_complete
               ? find_leaf(load, caller, module, address)
               : intern_frame(load, caller, stacks_module(load, module), address);
}
