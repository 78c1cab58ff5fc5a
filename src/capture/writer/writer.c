#include "capture/writer/writer.h"

#include <errno.h>

int writer_start(writer *out, const file_owner *owner, int descriptor, const process_header *header)
{
    if (!stack_table_start(&out->stacks, owner->allocate))
        return -ENOMEM;
    return process_file_start(&out->file, owner, descriptor, header);
}

bool writer_add_sample(writer *out, record_log *log, const raw_sample *sample)
{
    uint64_t callers;
    if (!stack_table_intern_callers(&out->stacks, log, sample->stack, &callers))
        return false;
    size_t size = 6 * MAX_NUMBER_BYTES + (sample->counters ? MAX_COUNTER_SET_BYTES : 0) +
                  (sample->access ? MAX_ACCESS_BYTES : 0);
    uint8_t *at = log_begin_at(log, sample->kind, size, sample->time_ns);
    if (!at)
        return false;

    frame leaf = sample->stack->frames[0];
    at = encode_number(at, callers);
    at = encode_number(at, frame_module(leaf));
    at = encode_number(at, frame_address(leaf));
    at = encode_number(at, sample->cpu);
    at = encode_number(at, sample->phase);
    at = encode_number(at, log_sample_cost(log, sample->kind, sample->cost));
    at = sample->counters ? encode_counter_set(at, sample->counters) : at;
    log_commit(log, sample->access ? access_encode(at, sample->access) : at);
    return true;
}

void writer_after_fork(writer *out)
{
    process_file_after_fork(&out->file);
    module_table_forget_logged(&out->modules);
    marker_table_clear(&out->markers);
}

bool writer_absorb_fault(writer *out, void *address)
{
    return process_file_absorb_fault(&out->file, address);
}
