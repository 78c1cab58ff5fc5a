#include "analysis/memory/contention.h"

#include "analysis/cache/line_index.h"
#include "analysis/memory/parallel_region.h"
#include "base/macros.h"

/* The uses of a line form a list, the latest first. Index 0 ends it. */
typedef struct {
    contention_use use;
    uint32_t next;
} linked_use;

typedef struct {
    uint64_t line;
    uint32_t number;
} open_line;

typedef struct {
    contention_profile *result;
    const replay_source *source;
    map rows;
    ARRAY(contention_use) line_uses; /* Of the line that is being judged. */

    /* Of the current process. */
    parallel_region_tracker region;
    line_index *lines;
    ARRAY(uint32_t) heads; /* By a line's number. */
    ARRAY(open_line) open; /* The lines used in this parallel region. */
    ARRAY(linked_use) uses;
    uint32_t spare_uses; /* The head of the free list of uses. */
} contention_pass;

static uint64_t accesses_of(const contention_use *use)
{
    return use->reads + use->writes;
}

static int compare_uses(const void *left, const void *right)
{
    const contention_use *a = left, *b = right;
    return COMPARE(accesses_of(b), accesses_of(a)) ?: COMPARE(a->tid, b->tid);
}

/* The other threads' writes of one kind. */
typedef struct {
    uint64_t writes;
    const contention_use *busiest;
} rivals;

/* What a row has from the line that is being judged. */
typedef struct {
    uint32_t row;
    uint64_t contended;
} line_share;

static uint32_t row_for(contention_pass *work, const contention_use *use,
                        const contention_use *writer, bool is_false)
{
    contention_profile *result = work->result;
    uint32_t index = map_intern(&work->rows, use->field, (uint64_t)writer->field * 2 + is_false,
                                result->rows.count);
    if (index == result->rows.count)
        array_push(&result->rows,
                   (contention_row){variables_field_at(work->source->data, use->field),
                                    variables_field_at(work->source->data, writer->field),
                                    .is_false = is_false});
    return index;
}

static void add_share(contention_pass *work, line_share share, uint64_t line)
{
    contention_row *row = &work->result->rows.items[share.row];
    row->contended += share.contended;
    row->lines++;
    if (share.contended <= row->worst)
        return;
    row->worst = share.contended;
    row->address = line * work->result->line;
    row->process = work->region.process;
    row->uses.count = 0;
    array_append(&row->uses, work->line_uses.items, work->line_uses.count);
    array_sort(&row->uses, compare_uses);
}

static void find_rivals(const contention_pass *work, const contention_use *use, rivals kinds[2])
{
    array_each(other, &work->line_uses) {
        rivals *kind = &kinds[!(other->written & use->touched)];
        if (other->tid == use->tid || !other->writes)
            continue;
        kind->writes += other->writes;
        if (!kind->busiest || other->writes > kind->busiest->writes)
            kind->busiest = other;
    }
}

/* Classifies a line's uses as true or false sharing. True sharing is counted first, since no change
 * of layout would remove it. */
static void classify_uses(contention_pass *work, uint64_t line)
{
    ARRAY(line_share) shares = {0};
    array_each(use, &work->line_uses) {
        rivals kinds[2] = {0};
        find_rivals(work, use, kinds);
        uint64_t left = use->is_chosen ? accesses_of(use) : 0;
        for (unsigned is_false = 0; is_false < 2; is_false++) {
            uint64_t contended = MIN(left, kinds[is_false].writes);
            if (!contended)
                continue;
            left -= contended;
            uint32_t row = row_for(work, use, kinds[is_false].busiest, is_false);
            size_t at = 0;
            while (at < shares.count && shares.items[at].row != row)
                at++;
            array_extend(&shares, at + 1);
            shares.items[at] = (line_share){row, shares.items[at].contended + contended};
        }
    }
    array_each(share, &shares)
        add_share(work, *share, line);
    array_free(&shares);
}

/* Adds a line's contention to the rows, and forgets its uses. */
static void settle_line(contention_pass *work, open_line line)
{
    uint32_t *head = &work->heads.items[line.number];
    bool is_shared = false;
    work->line_uses.count = 0;
    while (*head) {
        uint32_t index = *head;
        linked_use *link = &work->uses.items[index];
        array_push(&work->line_uses, link->use);
        is_shared |= link->use.tid != work->line_uses.items[0].tid;
        *head = link->next;
        link->next = work->spare_uses;
        work->spare_uses = index;
    }
    if (is_shared)
        classify_uses(work, line.line);
}

static void settle_region(contention_pass *work)
{
    array_each(line, &work->open)
        settle_line(work, *line);
    work->open.count = 0;
}

static uint32_t new_use(contention_pass *work, const contention_use *fresh)
{
    uint32_t index = work->spare_uses ?: (uint32_t)work->uses.count;
    array_extend(&work->uses, (size_t)index + 1);
    work->spare_uses = work->uses.items[index].next;
    work->uses.items[index].use = *fresh;
    return index;
}

static bool is_same_user(const contention_use *a, const contention_use *b)
{
    return a->field == b->field && a->tid == b->tid && a->is_chosen == b->is_chosen;
}

static contention_use *find_use(contention_pass *work, uint64_t line, const contention_use *fresh)
{
    uint32_t number = line_index_number(work->lines, line);
    array_extend(&work->heads, work->lines->count);
    uint32_t *head = &work->heads.items[number], *from = head;
    if (!*head)
        array_push(&work->open, (open_line){line, number});
    while (*from && !is_same_user(&work->uses.items[*from].use, fresh))
        from = &work->uses.items[*from].next;

    uint32_t index = *from;
    if (index)
        *from = work->uses.items[index].next;
    else
        index = new_use(work, fresh);
    work->uses.items[index].next = *head;
    *head = index;
    return &work->uses.items[index].use;
}

static void note_access(contention_pass *work, const contention_use *fresh, uint64_t address,
                        const trace_access *site)
{
    uint64_t size = work->result->line, end = address + site->size;
    for (uint64_t stop; address < end; address = stop) {
        stop = MIN(end - 1, address | (size - 1)) + 1; /* The last line ends at 2^64. */
        byte_mask bytes = ~(byte_mask)0 >> (CONTENTION_MAX_LINE - (stop - address))
                                               << (address & (size - 1));
        contention_use *use = find_use(work, address >> __builtin_ctzll(size), fresh);
        use->touched |= bytes;
        use->written |= site->kind == TRACE_READ ? 0 : bytes;
        ++*(site->kind == TRACE_READ ? &use->reads : &use->writes);
    }
}

static void watch_step(void *context, const replay_step *step)
{
    contention_pass *work = context;
    size_t position = 0;
    for (size_t i = 0; i < step->batch.count; i++) {
        const trace_block *block = step->batch.executions[i].block;
        size_t end = position + block->access_count;
        for (uint32_t j = 0; position < end && parallel_region_is_open(&work->region);
             j++, position++) {
            contention_use fresh = {.field = step->hits[position].field,
                                    .tid = step->thread->tid,
                                    .is_chosen = replay_takes_access(step, position)};
            if (step->batch.addresses[position])
                note_access(work, &fresh, step->batch.addresses[position], &block->accesses[j]);
        }
        position = end;
        if (parallel_region_follow_block(&work->region, block))
            settle_region(work);
    }
}

/* Closes the lines of a freed block: its next owner shares nothing with the last. */
static void settle_block(contention_pass *work, const variables_block *block)
{
    uint64_t size = work->result->line, end = (block->address + block->size) / size;
    for (uint64_t line = howmany(block->address, size); line < end; line++) {
        uint32_t number = line_index_find(work->lines, line);
        if (number != MAP_ABSENT)
            settle_line(work, (open_line){line, number});
    }
    /* Such a line is listed again when it is next used. */
    if (work->open.count < 2 * (size_t)work->lines->count)
        return;
    bool *is_listed = memory_allocate(work->lines->count, sizeof *is_listed);
    size_t kept = 0;
    array_each(line, &work->open) {
        if (!is_listed[line->number])
            work->open.items[kept++] = *line;
        is_listed[line->number] = true;
    }
    work->open.count = kept;
    free(is_listed);
}

static void follow_event(void *context, const trace_event *event, const variables_block *block)
{
    contention_pass *work = context;
    if (parallel_region_follow_event(&work->region, event))
        settle_region(work);
    else if (event->kind == TRACE_FREE && block && work->open.count)
        settle_block(work, block);
    work->result->has_threads |= parallel_region_is_open(&work->region);
}

static void begin_process(void *context, const replay_process *process)
{
    contention_pass *work = context;
    work->region =
        (parallel_region_tracker){.names = work->source->names, .process = process->about};
    work->lines = memory_allocate(1, sizeof *work->lines);
}

static void end_process(void *context, const replay_process *process)
{
    (void)process;
    contention_pass *work = context;
    settle_region(work);
    parallel_region_free(&work->region);
    line_index_free(work->lines);
    free(work->lines);
    array_free(&work->heads);
}

static int compare_rows(const void *left, const void *right)
{
    const contention_row *a = left, *b = right;
    return COMPARE(b->contended, a->contended) ?: COMPARE(a->address, b->address) ?: COMPARE(a->field->index, b->field->index);
}

bool contention_build(contention_profile *result, replay_source *source, uint32_t line,
                      failure *why)
{
    *result = (contention_profile){.line = line};
    contention_pass work = {.result = result, .source = source};
    array_extend(&work.uses, 1);
    replay_visitor visitor = {
        .begin = begin_process, .step = watch_step, .event = follow_event, .end = end_process};
    bool built = replay_run(source, &visitor, &work, why);
    array_sort(&result->rows, compare_rows);
    map_free(&work.rows);
    array_free(&work.line_uses);
    array_free(&work.open);
    array_free(&work.uses);
    return built;
}

void contention_free(contention_profile *result)
{
    array_each(row, &result->rows)
        array_free(&row->uses);
    array_free(&result->rows);
}
