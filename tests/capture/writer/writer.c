/* The writer, by itself. What it wrote is read back with the readers' decoder. */
#include "capture/writer/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/macros.h"
#include "format/chunks.h"
#include "format/header.h"
#include "format/records.h"
#include "support/command.h"

enum { MAX_NODES = 1 << 20, DISTINCT_STACKS = 200 };

typedef struct {
    writer out;
    int descriptor, error;
    record_log log;
} test_file;

static test_file files[2];
static volatile sig_atomic_t absorbed;

static void *allocate(size_t size)
{
    return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static descriptor_loan lend(void *file)
{
    return (descriptor_loan){((test_file *)file)->descriptor, false};
}

static void note_error(void *file, int error)
{
    ((test_file *)file)->error = error;
}

static bool start(test_file *file)
{
    char path[PATH_MAX];
    process_header header = {.version = RECORDING_VERSION, .pid = 7};
    file->descriptor = process_file_create(".", &header, path);
    file->log = writer_new_log(&file->out);
    file_owner owner = {allocate, lend, note_error, file};
    return writer_start(&file->out, &owner, file->descriptor, &header) == 0;
}

TestSuite(writer, .init = enter_scratch);

/* The stacks share their outer frames, as real ones do. Some are deeper than one record holds. */
static const call_stack *stack_of(uint64_t sample)
{
    static call_stack stack;
    uint64_t which = hash_mix(sample) % DISTINCT_STACKS;
    stack.depth = 1 + (uint32_t)which;
    stack.whole = which % 3;
    for (uint32_t level = 0; level < stack.depth; level++) {
        uint64_t bits = hash_mix(level < stack.depth / 2 ? level : level + which * 1000);
        stack.frames[stack.depth - 1 - level] = frame_make(bits % 3, bits >> 20);
    }
    return &stack;
}

/* Every field follows from the sample's number. Returns how many were stored. */
static uint64_t add_samples(test_file *file, uint64_t first, uint64_t count)
{
    uint64_t stored = 0;
    for (uint64_t i = first; i < first + count; i++) {
        raw_sample sample = {.kind = RECORD_EVENT_SAMPLE + i % 3,
                             .time_ns = i * 1000,
                             .cost = 1 + i / 10,
                             .cpu = i % 5,
                             .phase = i % 7,
                             .stack = stack_of(i)};
        stored += writer_add_sample(&file->out, &file->log, &sample);
    }
    return stored;
}

static struct {
    uint64_t parent;
    frame at;
} nodes[MAX_NODES];

static bool sample_is_right(record_cursor *at)
{
    sample_record read;
    uint64_t i = at->time_ns / 1000;
    const call_stack *stack = stack_of(i);
    bool is_right = records_sample(at, &read) && at->kind == RECORD_EVENT_SAMPLE + i % 3 &&
                    read.cost == 1 + i / 10 && read.cpu == i % 5 && read.phase == i % 7 &&
                    frame_make((uint32_t)read.module, read.address) == stack->frames[0];
    uint64_t node = read.callers;
    for (uint32_t depth = 1; depth < stack->depth; depth++, node = nodes[node].parent)
        is_right &= node >= NODE_FIRST && nodes[node].at == stack->frames[depth];
    return is_right && node == (stack->whole ? NODE_WHOLE : NODE_CUT);
}

typedef struct {
    uint64_t right_samples, frames;
} contents;

static void read_records(record_cursor at, contents *found)
{
    while (records_next(&at)) {
        if (records_is_sample(at.kind))
            found->right_samples += sample_is_right(&at);
        if (at.kind != RECORD_FRAMES)
            continue;
        frames_record frames = records_frames(at.fields);
        for (uint64_t parent = frames.parent; records_next_frame(&frames); parent = frames.node) {
            nodes[frames.node].parent = parent;
            nodes[frames.node].at = frame_make((uint32_t)frames.module, frames.address);
            found->frames++;
        }
    }
}

static contents read_back(const test_file *file)
{
    contents found = {0};
    chunk_walk walk = {.file = file->descriptor};
    memset(nodes, 0, sizeof nodes);
    for (chunk_cursor chunk; chunks_next(&walk, false, &chunk);) {
        size_t size = chunks_unread_size(&chunk);
        uint8_t *bytes = malloc(size);
        if (chunks_read(&walk, &chunk, bytes) && chunk.kind == CHUNK_LOG)
            read_records((record_cursor){.rest = {bytes, bytes + size, false}}, &found);
        free(bytes);
    }
    return walk.damaged ? (contents){0} : found;
}

Test(writer, samples_read_back_as_they_were_and_each_stack_is_stored_once)
{
    cr_assert(start(files));
    cr_assert_eq(add_samples(files, 0, 10000), 10000);
    uint64_t frames = read_back(files).frames;
    cr_assert_eq(add_samples(files, 10000, 10000), 10000);
    contents found = read_back(files);
    cr_assert_eq(found.right_samples, 20000);
    cr_assert_eq(found.frames, frames);
}

Test(writer, two_writers_share_nothing)
{
    cr_assert(start(&files[0]) && start(&files[1]));
    for (uint64_t i = 0; i < 1000; i++)
        add_samples(&files[i % 4 == 0], i, 1);
    cr_assert_eq(read_back(&files[0]).right_samples, 750);
    cr_assert_eq(read_back(&files[1]).right_samples, 250);
}

Test(writer, a_file_at_its_size_limit_refuses_samples_and_stays_whole)
{
    cr_assert(start(files));
    rlim_t size = 4 * (rlim_t)getpagesize();
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){size, RLIM_INFINITY});
    uint64_t stored = add_samples(files, 0, 100000);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY});
    cr_assert(stored > 0 && stored < 100000 && files->error == EFBIG);
    cr_assert_eq(read_back(files).right_samples, stored);
}

static marker_block *add_phase(const char *name, uint32_t parent)
{
    return marker_table_add(&files->out.markers, &files->out.file,
                            &(marker_key){MARKER_PHASE, parent, name}, 0);
}

Test(writer, markers_are_found_again_up_to_their_limit)
{
    cr_assert(start(files));
    for (uint32_t parent = 0; parent < MARKER_LIMIT; parent++)
        cr_assert_eq(add_phase("step", parent)->id, parent + 1);
    cr_assert_null(add_phase("one too many", 0));
    cr_assert_eq(add_phase("step", 9)->id, 10);
    cr_assert_eq(marker_table_find(&files->out.markers, &(marker_key){MARKER_PHASE, 5, "step"})->id,
                 6);
    cr_assert_null(
        marker_table_find(&files->out.markers, &(marker_key){MARKER_COUNTER, 5, "step"}));
}

static bool child_writes_its_own_file(const marker_block *inherited, uint32_t module_id)
{
    module_table *modules = &files->out.modules;
    writer_after_fork(&files->out);
    bool is_right = start(files) && module_table_id(modules, hash_mix(2)) == module_id &&
                    !module_table_is_logged(modules, module_id) &&
                    add_phase(inherited->name, 0) != inherited;
    process_file_release_inherited(&files->out.file);
    bool is_unmapped = msync((char *)inherited - sizeof(chunk_header), 1, MS_ASYNC) != 0;
    add_samples(files, 0, 300);
    return is_right && is_unmapped && read_back(files).right_samples == 300;
}

Test(writer, a_forked_child_keeps_only_the_ids_of_modules)
{
    cr_assert(start(files));
    module_table *modules = &files->out.modules;
    module_table_id(modules, hash_mix(1));
    module_description library = {.id = module_table_id(modules, hash_mix(2)), .path = "/a/b.so"};
    cr_assert(module_table_log(modules, &files->log, &library) && library.id == 2);
    cr_assert(module_table_is_logged(modules, 2) && !module_table_is_logged(modules, 1));
    cr_assert_str_eq(module_table_name(modules, 2), "b.so");
    marker_block *phase = add_phase("outer", 0);
    add_samples(files, 0, 1000);

    int status;
    pid_t child = fork();
    if (!child)
        _exit(!child_writes_its_own_file(phase, library.id));
    cr_assert(waitpid(child, &status, 0) == child && status == 0);
    cr_assert_eq(read_back(files).right_samples, 1000);
}

static void absorb(int number, siginfo_t *signal, void *context)
{
    (void)number, (void)context;
    if (!writer_absorb_fault(&files->out, signal->si_addr))
        abort();
    absorbed++;
}

/* There are more markers than the first block of the set of mappings holds. */
static void assert_survives_truncation(off_t left, bool grows_again)
{
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = absorb, .sa_flags = SA_SIGINFO}, NULL);
    cr_assert(start(files));
    marker_block *phases[3 * MAPPING_SLOTS];
    for (uint32_t i = 0; i < COUNT_OF(phases); i++)
        phases[i] = add_phase("step", i);
    add_samples(files, 0, 1000);
    off_t size = lseek(files->descriptor, 0, SEEK_END);
    cr_assert_eq(ftruncate(files->descriptor, left), 0);
    if (grows_again)
        cr_assert_eq(ftruncate(files->descriptor, left = size), 0);

    for (uint32_t i = 0; i < COUNT_OF(phases); i++)
        phases[i]->total_ns++;
    cr_assert_lt(add_samples(files, 1000, 100000), 100000);
    cr_assert_null(add_phase("step", 1));
    checked_add(&files->out.file.header->lost, 1);
    log_release(&files->log);
    cr_assert(grows_again ? !absorbed : absorbed >= (int)COUNT_OF(phases));
    cr_assert_eq(lseek(files->descriptor, 0, SEEK_END), left);
}

Test(writer, survives_a_file_that_is_emptied)
{
    assert_survives_truncation(0, false);
}

Test(writer, survives_a_file_that_is_cut_after_its_header)
{
    assert_survives_truncation(getpagesize(), false);
}

Test(writer, survives_a_file_that_turns_to_zeros)
{
    assert_survives_truncation(0, true);
}

Test(writer, absorbs_no_fault_outside_its_live_mappings)
{
    cr_assert(start(files));
    add_samples(files, 0, 1);
    void *released = files->log.chunk;
    log_release(&files->log);
    cr_assert_not(writer_absorb_fault(&files->out, released));
    cr_assert_not(writer_absorb_fault(&files->out, allocate(1)));
    cr_assert_not(writer_absorb_fault(&files->out, NULL));
    cr_assert_eq(add_samples(files, 1, 1), 1);
}
