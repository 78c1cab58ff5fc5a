#include "format/records.h"

#include <string.h>

void records_take_owner(record_cursor *at)
{
    at->thread = decode_number(&at->fields);
    at->time_ns = decode_number(&at->fields);
    memset(at->costs, 0, sizeof at->costs);
    at->has_owner = true;
}

bool records_counters(record_cursor *at, counter_set *counters)
{
    decode_counter_set(&at->fields, counters);
    return !at->fields.failed;
}

bool records_thread_begin(record_cursor *at, int32_t *tid, uint64_t *cpu_ns)
{
    *tid = (int32_t)decode_number(&at->fields);
    *cpu_ns = decode_number(&at->fields);
    return !at->fields.failed;
}

bool records_thread_name(record_cursor *at, decoder *name)
{
    *name = decode_string(&at->fields);
    return !at->fields.failed;
}

bool records_rate(record_cursor *at, uint64_t *period_ns, uint64_t *interval_ns)
{
    *period_ns = decode_number(&at->fields);
    *interval_ns = decode_number(&at->fields);
    return !at->fields.failed;
}

bool records_memory(record_cursor *at, uint64_t *resident_bytes)
{
    *resident_bytes = decode_number(&at->fields) * 1024;
    return !at->fields.failed;
}

bool records_marker(record_cursor *at, marker_record *marker)
{
    marker->marker = decode_number(&at->fields);
    bool is_now = at->kind == RECORD_PHASE_BEGIN && at->fields.at == at->fields.end;
    marker->earlier_ns = is_now ? 0 : decode_number(&at->fields);
    uint64_t bits = at->kind == RECORD_VALUE ? decode_number(&at->fields) : 0;
    memcpy(&marker->value, &bits, sizeof bits);
    return !at->fields.failed;
}

bool records_module(record_cursor *at, module_record *module)
{
    module->number = decode_number(&at->fields);
    module->load_bias = decode_number(&at->fields);
    module->size = decode_number(&at->fields);
    module->modified_ns = decode_number(&at->fields);
    module->build_id = decode_string(&at->fields);
    module->path = decode_string(&at->fields);
    return !at->fields.failed;
}

frames_record records_frames(decoder fields)
{
    frames_record frames = {.fields = fields};
    frames.node = decode_number(&frames.fields);
    frames.parent = decode_number(&frames.fields);
    frames.left = decode_number(&frames.fields);
    return frames;
}
