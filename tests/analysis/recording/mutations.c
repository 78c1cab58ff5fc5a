/* Changes bytes of real recordings and mends their checksums, so that the damage reaches every
 * part of the reader. Under the sanitizers, this finds reads out of bounds. */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/data/view.h"
#include "format/codec.h"
#include "format/header.h"
#include "support/command.h"
#include "support/random.h"

enum { ROUNDS = 150, CHANGES = 4 };

static void mutate(uint8_t *file, size_t size, uint64_t *seed)
{
    for (int i = 0; i < CHANGES; i++) {
        /* Pages are mostly empty, and what matters is near their starts. */
        size_t page = random_below(seed, size / CHUNK_ALIGNMENT) * CHUNK_ALIGNMENT;
        size_t at = random_below(seed, 1 + random_below(seed, CHUNK_ALIGNMENT));
        if (page || at >= offsetof(process_header, flags))
            file[page + at] = (uint8_t)random_next(seed);
    }
    ((process_header *)file)->checksum = header_checksum((process_header *)file);
    for (size_t page = CHUNK_ALIGNMENT; page < size; page += CHUNK_ALIGNMENT) {
        chunk_header *chunk = (chunk_header *)(file + page);
        uint32_t length = (uint32_t)chunk->committed;
        if (chunk->magic == CHUNK_MAGIC && page + sizeof *chunk + length <= size)
            chunk->committed =
                (uint64_t)checksum_add(CHECKSUM_START, chunk->payload, length) << 32 | length;
    }
}

/* Gives how many views could be built. */
static unsigned build_every_view(void)
{
    failure why;
    recording *run = recording_open("run.sect", &why);
    if (!run)
        return 0;
    code_names names;
    cr_assert(code_names_open(&names, run, "run.sect", &(symbols_options){0}, &why));
    unsigned built = 0;
    for (profile_view view = VIEW_FUNCTION; view <= VIEW_BOTTOM_UP; view++) {
        profile result = {0};
        profile_query query = {.view = view, .filter = PROFILE_EVERYTHING};
        built += view == VIEW_DATA ? data_view_build(&result, &names, "run.sect", &query, &why)
                                   : profile_build(&result, &names, &query, &why);
        profile_free(&result);
    }
    code_names_close(&names);
    recording_close(run);
    return built;
}

static void mutate_recording(const char *flags)
{
    run_ok("sect record -q -F 10000 %s -o run.sect $PROGRAMS/truth/shares 0.02 >/dev/null"
           " && mv run.sect/*.process run.sect/1.process && rm run.sect/names",
           flags);
    int file = open("run.sect/1.process", O_RDWR);
    size_t size = (size_t)lseek(file, 0, SEEK_END);
    uint8_t *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    cr_assert_neq(bytes, MAP_FAILED);
    uint8_t *original = memcpy(memory_allocate(size, 1), bytes, size);
    unsigned opened = 0;
    for (uint64_t round = 0; round < ROUNDS; round++) {
        uint64_t seed = round;
        mutate(memcpy(bytes, original, size), size, &seed);
        opened += build_every_view() > 0;
    }
    cr_assert_gt(opened, ROUNDS / 2, "only %u of the changed recordings were read", opened);
    free(original);
}

Test(recording, changed_samples_never_crash_a_report)
{
    mutate_recording("--returns");
}

#ifdef __x86_64__
Test(recording, changed_accesses_and_blocks_never_crash_a_report)
{
    mutate_recording("--data --heap");
}
#endif

Test(recording, changed_section_trees_never_crash_a_report)
{
    mutate_recording("--sections-only --section-nodes 64 --section-threshold 8");
}
