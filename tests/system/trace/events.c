/* Frames, memory and markers, against what the traced programs say of themselves. */
#include <inttypes.h>

#include "base/text.h"
#include "system/trace/walk.h"

TestSuite(trace_events, .init = require_tracer);

static uint64_t watched;

/* Traces a program whose first line is the address to watch. */
static void trace_and_watch(const char *flags, const char *command)
{
    watched =
        strtoull(run_ok("rm -rf t; sect trace -o t %s $PROGRAMS/trace/%s > out && head -1 out",
                        flags, command)
                     .out,
                 NULL, 16);
}

static void tell_frames(const step *now)
{
    if (now->address != watched || now->access->kind != TRACE_WRITE)
        return;
    const trace_stack *stack = trace_stack_at(now->reader, now->execution);
    for (size_t i = stack->depth; i--;)
        fprintf(now->story, "%" PRIx64 ":%" PRIx64 " ", stack->frames[i].cfa,
                stack->frames[i].caller.address);
    fputs("\n", now->story);
}

static void compare_frames(const char *flags, const char *command)
{
    trace_and_watch(flags, command);
    FILE *ours = fopen("ours", "w");
    fputs(walk((visitor){.on_access = tell_frames}), ours);
    fclose(ours);
    /* A coroutine whose stack is a local array keeps the frames around that array. */
    run_ok(
        "test $(wc -l < out) -gt 20 && sed 1d out | paste -d '#' - ours |"
        "awk -F '#' '$2 == \" in a coroutine\" ? index($3, $1) != 1 : $3 != $1 { print; bad = 1 }"
        "END { exit bad }' >&2");
}

Test(trace_events, frames_are_the_unwinders)
{
    compare_frames("", "frames");
}

Test(trace_events, frames_stay_known_while_nothing_is_kept)
{
    compare_frames("--paused", "frames pausing");
    compare_frames("--function probe", "frames");
}

static symbols *names;
static bool tells_children;

/* Only what the program allocated itself, and not its C library. */
static void tell_allocations(const step *now)
{
    static const char *const allocators[] = {"malloc",         "calloc", "realloc", "memalign",
                                             "posix_memalign", "new",    "new[]",   "mmap"};
    static uint64_t starts[64], ends[64], count;
    const trace_event *event = now->event;
    if (now->process->was_forked != tells_children ||
        (event->kind != TRACE_ALLOCATE && event->kind != TRACE_FREE))
        return;
    uint64_t address = event->allocation.address, size = event->allocation.size;
    if (event->kind == TRACE_FREE) {
        bool is_own = false;
        for (size_t i = 0; i < count; i++)
            is_own |= address >= starts[i] && address + size <= ends[i];
        if (is_own)
            fprintf(now->story, "-%#" PRIx64 " %" PRIu64 "\n", address, size);
        return;
    }
    trace_place call = event->allocation.site->callers[0];
    call.address--;
    if (strcmp(text_base_name(call.module->binary.path), "memory"))
        return;
    starts[count] = address;
    ends[count++] = address + size;
    const symbols_location *location = trace_locate(names, now->process, call);
    fprintf(now->story, "+%#" PRIx64 " %" PRIu64 " %s line %u\n", address, size,
            allocators[event->allocation.allocator],
            location->frames[location->frame_count - 1].line);
}

static const char *trace_allocations(const char *flags)
{
    failure why;
    names = symbols_open(&(symbols_options){.detail = SYMBOLS_LINES}, &why);
    run_ok("sect trace -o t %s $PROGRAMS/trace/memory > out", flags);
    return walk((visitor){.on_event = tell_allocations});
}

Test(trace_events, allocations_have_their_size_kind_and_line)
{
    const char *story = trace_allocations("");
    cr_assert_str_eq(story, run_ok("cat out").out);
}

Test(trace_events, child_inherits_what_was_allocated_while_paused_and_is_still_live)
{
    tells_children = true;
    const char *story = trace_allocations("--paused");
    const char *live =
        run_ok("page=$(getconf PAGESIZE); grep ' mmap' out | while read -r at _ rest; do"
               "  printf '+%%#x %%d %%s\\n' $((at + 2 * page)) $page \"$rest\"; done;"
               "grep '5000 realloc' out")
            .out;
    cr_assert_str_eq(story, live);
}

static struct {
    uint64_t local, own, plugins;
} truth[2];

static void tell_threads(const step *now)
{
    const trace_event *event = now->event;
    const trace_thread *thread = event->thread;
    typeof(*truth) *expected = &truth[thread->index];
    if (event->kind == TRACE_THREAD_LOCALS && event->locals.address == expected->own)
        fprintf(now->story, "%u has %s\n", thread->index,
                text_base_name(event->locals.module->binary.path));
    if (event->kind == TRACE_THREAD_LOCALS && event->locals.address == expected->plugins) {
        fprintf(now->story, "%u has %" PRIu64 " bytes of %s\n", thread->index,
                event->locals.module->tls_size, text_base_name(event->locals.module->binary.path));
        expected->plugins = 0;
    }
    if (event->kind == TRACE_MODULE_UNLOAD) {
        fprintf(now->story, "unload %s\n", text_base_name(event->module->binary.path));
        cr_assert_eq(event->module->binary.build_id_size, 20);
    }
    if (event->kind == TRACE_THREAD_END) {
        fprintf(now->story, "end of %s\n", thread->name);
        cr_assert(expected->local >= thread->stack_start && expected->local < thread->stack_end);
    }
}

static void forbid_unannounced_locals(const step *now)
{
    const trace_module *module = now->event->batch.executions[now->execution].block->module;
    if (now->address == truth[now->event->thread->index].plugins &&
        strstr(module->binary.path, "libplugin"))
        fputs("early access\n", now->story);
}

Test(trace_events, threads_have_their_stacks_names_and_thread_locals)
{
    char *rest = (char *)run_ok("sect trace -o t $PROGRAMS/trace/{locals,libplugin.so}").out;
    for (int i = 0; i < 2; i++) {
        strtol(rest, &rest, 10);
        truth[i].local = strtoull(rest, &rest, 16);
        truth[i].own = strtoull(rest, &rest, 16);
        truth[i].plugins = strtoull(rest, &rest, 16);
    }
    cr_assert_str_eq(
        walk((visitor){.on_event = tell_threads, .on_access = forbid_unannounced_locals}),
        "0 has locals\n0 has 24 bytes of libplugin.so\n1 has locals\n"
        "1 has 24 bytes of libplugin.so\nend of helper\nunload libplugin.so\nend of locals\n");
}

static unsigned long cell_writes[6];

static void count_cells(const step *now)
{
    if (now->address - watched < 6 * sizeof(long))
        cell_writes[(now->address - watched) / sizeof(long)]++;
    if (now->address == watched + 2 * sizeof(long) && strcmp(now->event->phase->path, "load/parse"))
        fputs("a helper is outside the main thread's phase\n", now->story);
}

static void tell_markers(const step *now)
{
    const trace_event *event = now->event;
    if (event->kind == TRACE_PHASE_BEGIN || event->kind == TRACE_PHASE_END)
        fprintf(now->story, event->kind == TRACE_PHASE_BEGIN ? "<%s " : "%s> ",
                event->marked->path);
    if (event->kind == TRACE_COUNTER)
        fprintf(now->story, "%s=%g ", event->counter.name, event->counter.value);
}

static const char *trace_stages(const char *flags)
{
    memset(cell_writes, 0, sizeof cell_writes);
    trace_and_watch(flags, "stages");
    return walk((visitor){.on_event = tell_markers, .on_access = count_cells});
}

#define assert_cells(...)                                                                          \
    cr_assert_arr_eq(cell_writes, ((unsigned long[6]){__VA_ARGS__}), sizeof cell_writes,           \
                     "%lu %lu %lu %lu %lu %lu", cell_writes[0], cell_writes[1], cell_writes[2],    \
                     cell_writes[3], cell_writes[4], cell_writes[5])

static const char both_rounds[] = "<load <load/parse round=0.5 load/parse> load> "
                                  "<load <load/parse round=1.5 load/parse> load> ";

Test(trace_events, markers_are_kept_and_pause_the_trace)
{
    cr_assert_str_eq(trace_stages(""), both_rounds);
    assert_cells(1000, 20, 40, 300, 1000000, 0);
    cr_assert_str_eq(trace_stages("--paused"), "");
    assert_cells([4] = 1000000);
}

Test(trace_events, phases_and_functions_choose_what_is_kept)
{
    cr_assert_str_eq(trace_stages("--phase load"), both_rounds);
    assert_cells([1] = 20, [2] = 40);
    trace_stages("--phase load/parse");
    assert_cells([2] = 40);
    trace_stages("--function solve --function help");
    assert_cells([2] = 40, [3] = 300);
}

Test(trace_events, bursts_keep_their_share)
{
    trace_stages("--burst 10k --burst-period 40k");
    cr_assert(cell_writes[4] > 240000 && cell_writes[4] < 260000, "%lu", cell_writes[4]);
}

static void tell_accesses(const step *now)
{
    if (now->address - watched < 9 * sizeof(int))
        fprintf(now->story, "%c%" PRIu64 " ", "RWM"[now->access->kind], now -> address - watched);
}

Test(trace_events, masked_lanes_and_locked_instructions_count_once)
{
    if (run("$PROGRAMS/trace/instructions masked").status == 77)
        cr_skip_test("this processor has no AVX");
    trace_and_watch("--function main", "instructions masked");
    cr_assert_str_eq(walk((visitor){.on_access = tell_accesses}), "R0 R8 M32 ");
}
