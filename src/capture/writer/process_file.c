#include "capture/writer/process_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/macros.h"
#include "base/system_call.h"
#include "base/system_clock.h"
#include "base/text.h"
#include "base/units.h"
#include "format/codec.h"
#include "format/header.h"

/* A full disk then costs ten failed writes a second, and not one a sample. */
#define RETRY_DELAY_NS (100 * NS_PER_MS)

/* Names clash only if two hosts start one pid in one nanosecond, or the clock stands still. */
enum { MAX_NAME_ATTEMPTS = 100 };

/* The start time tells apart the programs that one pid runs, and equal pids on other hosts. */
int process_file_create(const char *directory, const process_header *header, char path[PATH_MAX])
{
    long descriptor = -EEXIST;
    for (uint64_t attempt = 0; descriptor == -EEXIST && attempt < MAX_NAME_ATTEMPTS; attempt++) {
        text name = text_in(path, PATH_MAX);
        text_add(&name, directory);
        text_add(&name, "/");
        text_add_decimal(&name, (uint64_t)header->pid, 0);
        text_add(&name, ".");
        text_add_hex(&name, header->start_wall_ns + attempt);
        text_add(&name, PROCESS_FILE_SUFFIX);
        descriptor = sys(openat, AT_FDCWD, path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    }
    return (int)descriptor;
}

static long write_zeros(int descriptor, uint64_t offset, size_t size)
{
    static char zeros[4 * CHUNK_ALIGNMENT]; /* Never written, so it takes no memory. */
    while (size) {
        long written = sys(pwrite64, descriptor, zeros, MIN(size, sizeof zeros), offset);
        if (written <= 0)
            return written ? written : -ENOSPC;
        offset += (uint64_t)written;
        size -= (size_t)written;
    }
    return 0;
}

/* Returns the address, or -errno. */
static long map_range(process_file *file, int descriptor, uint64_t offset, mapping wanted)
{
    long address =
        sys(mmap, NULL, wanted.size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, offset);
    if (address < 0)
        return address;
    wanted.start = (uint64_t)address;
    if (!mappings_add(&file->mappings, wanted, file->owner.allocate)) {
        sys(munmap, address, wanted.size);
        return -ENOMEM;
    }
    if (!wanted.survives_fork)
        sys(madvise, address, wanted.size, MADV_DONTFORK);
    return address;
}

/* Maps `wanted.size` more bytes of the file. Returns their address, or -errno. */
static long extend(process_file *file, int descriptor, mapping wanted, uint64_t *page)
{
    struct rlimit limit = {0};
    sys(prlimit64, 0, RLIMIT_FSIZE, NULL, &limit);
    uint64_t offset = atomic_fetch_add(&file->size, wanted.size), end = offset + wanted.size;
    /* Writing past the limit would raise SIGXFSZ. */
    long result = end > limit.rlim_cur ? -EFBIG : write_zeros(descriptor, offset, wanted.size);
    if (!result)
        result = map_range(file, descriptor, offset, wanted);
    if (result < 0)
        atomic_compare_exchange_strong(&file->size, &end, offset);
    *page = offset / file->page_size;
    return result;
}

/* Writing the whole page spares the kernel from reading it, if it has left the cache. */
static long reuse(process_file *file, int descriptor, mapping wanted, uint64_t page)
{
    uint64_t offset = page * file->page_size;
    return write_zeros(descriptor, offset, wanted.size)
               ?: map_range(file, descriptor, offset, wanted);
}

int process_file_start(process_file *file, const file_owner *owner, int descriptor,
                       const process_header *header)
{
    /* The lock tells readers that the process runs. It lasts as long as the mapping, even if the
     * descriptor is closed. */
    sys(fcntl, descriptor, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK});
    file->owner = *owner;
    if (!file->page_size) /* Calling the C library would cost a forked child a page fault. */
        file->page_size = (size_t)getpagesize();
    file->size = file->retry_ns = 0;
    file->is_broken = false;
    file->parts = parts_grid_of(header);
    file->newest_part = 0;
    file->serials = 0;
    long address = extend(file, descriptor, (mapping){.size = file->page_size}, &(uint64_t){0});
    if (address <= 0)
        return (int)address ?: -EIO;

    file->header = memcpy((void *)address, header, sizeof *header);
    header_seal(file->header);
    atomic_thread_fence(memory_order_release);
    memcpy(file->header->magic, PROCESS_MAGIC, sizeof header->magic);
    return 0;
}

static bool may_grow(process_file *file)
{
    if (file->retry_ns && system_clock(CLOCK_MONOTONIC) < file->retry_ns)
        return false;
    /* A file that was truncated and has grown again gives no fault, only zeros. */
    if (!*(volatile char *)file->header->magic)
        file->is_broken = true;
    return !file->is_broken;
}

size_t process_file_chunk_room(const process_file *file, size_t wanted)
{
    return roundup(sizeof(chunk_header) + wanted, file->page_size) - sizeof(chunk_header);
}

/* Takes the page at `page`, or if that is 0 sets it to the first of the new ones. */
static chunk_header *add_chunk(process_file *file, chunk_kind kind, size_t payload_size,
                               uint64_t *page)
{
    bool is_new = !*page;
    if (!may_grow(file))
        return NULL;
    const file_owner *owner = &file->owner;
    mapping wanted = {.size = sizeof(chunk_header) + process_file_chunk_room(file, payload_size),
                      .survives_fork = kind == CHUNK_MARKER};
    descriptor_loan loan = owner->borrow_descriptor(owner->context);
    long address = loan.number < 0 ? loan.number
                   : is_new        ? extend(file, loan.number, wanted, page)
                                   : reuse(file, loan.number, wanted, *page);
    if (loan.must_close)
        sys(close, loan.number);
    if (address <= 0) {
        file->retry_ns = system_clock(CLOCK_MONOTONIC) + RETRY_DELAY_NS;
        owner->on_failure(owner->context, (int)-address);
        return NULL;
    }

    chunk_header *chunk = (chunk_header *)address;
    chunk->kind = (uint16_t)kind;
    chunk->size = (uint16_t)(wanted.size / CHUNK_ALIGNMENT);
    chunk->committed = (uint64_t)CHECKSUM_START << 32;
    chunk->magic = CHUNK_MAGIC;
    checked_add(&file->header->chunks, is_new);
    return chunk;
}

chunk_header *process_file_add_chunk(process_file *file, chunk_kind kind, size_t payload_size)
{
    return add_chunk(file, kind, payload_size, &(uint64_t){0});
}

chunk_header *process_file_add_log_chunk(process_file *file, size_t payload_size, uint64_t *page)
{
    bool is_one_page = sizeof(chunk_header) + payload_size <= file->page_size;
    uint32_t newest = file->newest_part;
    *page =
        is_one_page && newest > PARTS_RETAINED && may_grow(file)
            ? spent_pages_take(&file->spent, file->size / file->page_size, newest - PARTS_RETAINED)
            : 0;
    chunk_header *chunk = add_chunk(file, CHUNK_LOG, payload_size, page);
    if (!is_one_page || !file->parts.length_ns)
        *page = 0;
    return chunk;
}

void process_file_spend(process_file *file, uint64_t page, uint32_t part)
{
    spent_pages_add(&file->spent, page, part, file->owner.allocate);
}

bool process_file_reach_part(process_file *file, uint32_t part)
{
    checked_raise(&file->header->newest_part, part); /* Readers must know before a page goes. */
    uint32_t before = file->newest_part;
    while (before < part && !atomic_compare_exchange_weak(&file->newest_part, &before, part))
        continue;
    if (before < part)
        spent_pages_rewind(&file->spent);
    return before < part;
}

void chunk_commit_fixed(chunk_header *chunk, size_t size)
{
    chunk->committed = (uint64_t)checksum_add(CHECKSUM_START, chunk->payload, size) << 32 | size;
}

void process_file_release_chunk(process_file *file, chunk_header *chunk)
{
    mappings_release(&file->mappings, (uint64_t)chunk);
}

void process_file_after_fork(process_file *file)
{
    mappings_after_fork(&file->mappings);
    if (file->parts.length_ns)
        spent_pages_forget(&file->spent);
    file->header = NULL;
}

void process_file_release_inherited(process_file *file)
{
    mappings_release_inherited(&file->mappings);
}

bool process_file_absorb_fault(process_file *file, void *address)
{
    mapping found = mappings_find(&file->mappings, (uint64_t)address);
    if (!found.start)
        return false;
    if (!found.is_inherited)
        file->is_broken = true;
    return sys(mmap, (uint64_t)address & -file->page_size, file->page_size, PROT_READ | PROT_WRITE,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) >= 0;
}
