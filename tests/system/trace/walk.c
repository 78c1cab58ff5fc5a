#include "system/trace/walk.h"

#include "config.h"

/* Criterion's own assertion is too slow to make millions of times. */
#define REQUIRE(condition) ((condition) ? (void)0 : ({ cr_assert_fail("%s", #condition); }))

trace *open_trace(void)
{
    failure why;
    trace *whole = trace_open("t", &why);
    cr_assert(whole, "%s", why.text);
    return whole;
}

static void walk_batch(step now, visitor visit, trace_totals *counted, uint64_t *next_start)
{
    const trace_batch *batch = &now.event->batch;
    const uint64_t *address = batch->addresses;
    REQUIRE(now.event->instructions == counted->instructions);
    for (; now.execution < batch->count; now.execution++) {
        const trace_block *block = batch->executions[now.execution].block;
        REQUIRE(!*next_start || block->start == *next_start);
        *next_start = block->jump == TRACE_JUMP_SYSTEM_CALL ? 0 : block->target;
        counted->blocks++;
        counted->instructions += block->instruction_count;
        for (now.access = block->accesses; now.access < block->accesses + block->access_count;
             now.access++) {
            now.address = *address++;
            if (now.access->is_masked && !now.address)
                continue;
            ++*(now.access->kind == TRACE_WRITE ? &counted->writes : &counted->reads);
            counted->modifies += now.access->kind == TRACE_MODIFY;
            if (visit.on_access)
                visit.on_access(&now);
        }
    }
    REQUIRE(address == batch->addresses + batch->address_count);
}

static void walk_process(step now, visitor visit)
{
    trace_totals counted = {0};
    uint64_t next_start = 0;
    const trace_thread *thread = NULL;
    while ((now.event = trace_next(now.reader))) {
        trace_event_kind kind = now.event->kind;
        if (now.event->thread != thread || kind == TRACE_SIGNAL || kind == TRACE_GAP)
            next_start = 0;
        thread = now.event->thread;
        if (visit.on_event)
            visit.on_event(&now);
        if (kind == TRACE_BATCH)
            walk_batch(now, visit, &counted, &next_start);
        if (kind == TRACE_GAP)
            counted.skipped += now.event->skipped;
    }
    cr_assert_null(trace_reader_damage(now.reader), "%s", trace_reader_damage(now.reader));
    cr_assert_arr_eq(&counted, &now.process->totals, sizeof counted);
}

const char *walk(visitor visit)
{
    trace *whole = open_trace();
    const char *warning = trace_warning_at(whole, 0) ?: "";
    assert_contains(warning, visit.warning ?: "");
    cr_assert(visit.warning || !*warning, "%s", warning);
    char *story;
    size_t length;
    step now = {.story = open_memstream(&story, &length)};
    for (size_t i = 0; (now.process = trace_process_at(whole, i)); i++) {
        now.reader = trace_reader_open(whole, i);
        walk_process(now, visit);
        trace_reader_close(now.reader);
    }
    fclose(now.story);
    trace_close(whole);
    return story;
}
