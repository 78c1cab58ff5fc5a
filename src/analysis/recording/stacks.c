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

static uint32_t intern_module(process_loader *load, recording_module module)
{
    recording *run = load->run;
    uint64_t key = hash_mix((uintptr_t)module.path) ^ identity_of(&module);
    uint32_t index = map_intern(&load->all->modules, 0, key, run->modules.count);
    if (index == run->modules.count) {
        module.build_id = (uint8_t *)arena_copy(&run->memory, (const char *)module.build_id,
                                                module.build_id_size);
        array_push(&run->modules, module);
    }
    return index;
}

void stacks_define_module(process_loader *load, decoder *fields)
{
    uint64_t number = decode_number(fields);
    decode_number(fields); /* The load bias: addresses come without it. */
    recording_module module = {.process = load->index, .size = decode_number(fields)};
    module.modified_ns = decode_number(fields);
    decoder build_id = decode_string(fields);
    module.build_id = build_id.at;
    module.build_id_size = build_id.end - build_id.at;
    module.path = log_decode_name(load->run, fields);
    if (number && !fields->failed)
        map_intern(&load->modules, 0, number, intern_module(load, module));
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

static void define_run_of_frames(process_loader *load, decoder *fields)
{
    uint64_t number = decode_number(fields);
    uint32_t frame = frame_numbered(load, decode_number(fields));
    uint64_t address = 0, module = 0;
    for (uint64_t left = decode_number(fields); left; left--) {
        uint64_t step = decode_number(fields);
        address += (uint64_t)unzigzag(step >> 1);
        if (step & 1)
            module = decode_number(fields);
        if (fields->failed)
            break;
        frame = intern_frame(load, frame, stacks_module(load, module), address);
        if (number == NODE_FIRST + load->early_frames.count)
            array_push(&load->early_frames, frame);
        else
            map_intern(&load->frames, 0, number, frame);
        number++;
    }
    load->process->damaged |= fields->failed;
}

int stacks_compare_first_nodes(const void *left, const void *right)
{
    decoder a = *(const decoder *)left, b = *(const decoder *)right;
    uint64_t first_a = decode_number(&a), first_b = decode_number(&b);
    return COMPARE(first_a, first_b);
}

void stacks_define_frames(process_loader *load, decoder *records, size_t count)
{
    if (count)
        qsort(records, count, sizeof *records, stacks_compare_first_nodes);
    for (size_t i = 0; i < count; i++)
        define_run_of_frames(load, &records[i]);
}

uint32_t stacks_leaf(process_loader *load, uint64_t callers, uint64_t module, uint64_t address)
{
    return intern_frame(load, frame_numbered(load, callers), stacks_module(load, module), address);
}
