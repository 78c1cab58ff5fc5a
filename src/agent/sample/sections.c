#include "agent/sample/sections.h"

#include <sys/mman.h>

#include "agent/guest/console.h"
#include "agent/process.h"
#include "agent/store/store.h"
#include "base/units.h"
#include "format/section_tree.h"

enum { LIST_LENGTH = 10 }; /* Leaves room on a terminal for the program's own output. */

static section_tree *tree;
/* A tree in memory is set up by its first sample, which most child processes end before. */
static _Atomic bool tree_is_set_up;
static uint64_t *listed_hits; /* Each node's own hits at the last live list. */
static _Atomic uint64_t list_due_ns;

/* Zeroed memory: new, or what a forked child has from its parent. */
static void *renew(void *memory, size_t size)
{
    if (!memory)
        return system_allocate(size);
    return sys(madvise, memory, size, MADV_DONTNEED) ? NULL : memory;
}

static void set_up_tree(void)
{
    section_tree_init(tree, settings_section_shape(&process.settings),
                      (uint32_t)process.settings.section_nodes);
    tree_is_set_up = true;
}

static bool start_tree_in_file(size_t size)
{
    chunk_header *chunk = process_file_add_chunk(&process_writer.file, CHUNK_TREE, size);
    if (!chunk)
        return false;
    tree = (section_tree *)chunk->payload;
    set_up_tree();
    chunk_commit_fixed(chunk, offsetof(section_tree, used));
    return true;
}

bool sections_start(void)
{
    uint32_t capacity = (uint32_t)process.settings.section_nodes;
    size_t size = section_tree_size(capacity);
    tree_is_set_up = false;
    if (process.settings.sections_only ? !start_tree_in_file(size) : !(tree = renew(tree, size)))
        return false;

    if (process.settings.live_ns)
        listed_hits = renew(listed_hits, capacity * sizeof *listed_hits);
    list_due_ns = listed_hits ? process.settings.live_ns : UINT64_MAX;
    return true;
}

void sections_count(const raw_sample *sample)
{
    if (!tree_is_set_up)
        set_up_tree();
    const frame *frames = sample->stack->frames;
    section_tree_hit(tree, frame_module(frames[0]), frame_address(frames[0]), sample->cost,
                     sample->kind == RECORD_KERNEL_SAMPLE);
    for (uint32_t i = 1; process.settings.returns && i < sample->stack->depth; i++)
        if (frames[i] != FRAME_GAP)
            section_tree_hit_return(tree, frame_module(frames[i]), frame_address(frames[i]));
}

typedef struct {
    section leaf;
    uint64_t new_hits;
} list_row;

typedef struct {
    bool is_live;
    double cost;
    unsigned length;
    list_row rows[LIST_LENGTH + 1];
} hot_list;

static bool is_hotter(const list_row *a, const list_row *b)
{
    return a->new_hits != b->new_hits ? a->new_hits > b->new_hits : a->leaf.cost > b->leaf.cost;
}

static void rank(const section *leaf, void *context)
{
    hot_list *list = context;
    list_row row = {.leaf = *leaf};
    list->cost += leaf->cost;
    if (list->is_live) {
        row.new_hits = tree->nodes[leaf->node].hits - listed_hits[leaf->node];
        listed_hits[leaf->node] += row.new_hits;
    }
    if (!leaf->size || leaf->cost <= 0)
        return;
    unsigned at = list->length;
    for (; at && is_hotter(&row, &list->rows[at - 1]); at--)
        list->rows[at] = list->rows[at - 1];
    list->rows[at] = row;
    list->length += list->length < LIST_LENGTH;
}

static void add_row(text *out, const hot_list *list, const list_row *row)
{
    if (list->is_live)
        text_add_decimal(out, row->new_hits, 8);
    text_add_decimal(out, (uint64_t)(row->leaf.hits + 0.5), 10);
    text_add(out, row->leaf.estimated ? "~" : " ");
    text_add_fixed(out, (uint64_t)(row->leaf.cost / list->cost * 1000 + 0.5), 1, 6);
    text_add(out, "%");
    text_add_decimal(out, row->leaf.size, 9);
    text_add(out, "  ");
    text_add_printable(out, module_table_name(&process_writer.modules, row->leaf.module));
    text_add(out, "+0x");
    text_add_hex(out, row->leaf.start);
    text_add(out, "  0x");
    text_add_hex(out, row->leaf.min);
    text_add(out, "..0x");
    text_add_hex(out, row->leaf.max);
    text_add(out, "\n");
}

static void add_list(text *out, bool is_live)
{
    hot_list list = {.is_live = is_live};
    if (tree_is_set_up)
        section_tree_visit(tree, rank, &list);
    text_add(out, "sect: hot sections of ");
    text_add_printable(out, process.header->program);
    text_add(out, " (pid ");
    text_add_decimal(out, (uint64_t)process.pid, 0);
    text_add(out, ") at ");
    text_add_fixed(out, process_now() / (10 * NS_PER_MS), 2, 0);
    text_add(out, " s, sampled; ~ is an estimate\n");
    text_add(out, is_live ? "     new" : "");
    text_add(out, "   samples   share    bytes  section  min..max\n");
    for (unsigned i = 0; i < list.length; i++)
        add_row(out, &list, &list.rows[i]);
}

void sections_add_list(text *out)
{
    add_list(out, false);
}

__attribute__((noinline)) static void print_live_list(void)
{
    char buffer[PIPE_BUF];
    text out = TEXT_IN(buffer);
    add_list(&out, true);
    console_write(&out);
}

void sections_print_if_due(uint64_t now_ns)
{
    uint64_t due_ns = list_due_ns;
    if (now_ns < due_ns || !atomic_compare_exchange_strong(&list_due_ns, &due_ns, UINT64_MAX))
        return;
    print_live_list();
    list_due_ns = now_ns - now_ns % process.settings.live_ns + process.settings.live_ns;
}
