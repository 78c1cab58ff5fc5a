#include "agent/store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "agent/guest/console.h"
#include "agent/guest/descriptor.h"
#include "agent/process.h"
#include "agent/store/mappings.h"
#include "base/macros.h"
#include "base/units.h"
#include "format/codec.h"
#include "format/header.h"

static struct {
    descriptor file;
    size_t page_size;
    _Atomic uint64_t size;     /* Handed out so far. */
    _Atomic uint64_t retry_ns; /* After a failure, nothing is tried before then. */
    _Atomic bool broken;       /* Part of the file is gone, so nothing more is added. */
    mapping_set mappings;
    char path[PATH_MAX];
} store;

static long write_zeros(int file, uint64_t offset, size_t size)
{
    static char zeros[16384]; /* Never written, so it takes no memory. */
    while (size) {
        long written = sys(pwrite64, file, zeros, MIN(size, sizeof zeros), offset);
        if (written <= 0)
            return written ? written : -ENOSPC;
        offset += (uint64_t)written;
        size -= (size_t)written;
    }
    return 0;
}

/* Maps `size` more bytes of the file. Returns their address, or -errno. */
static long extend(int file, size_t size, bool inherited)
{
    struct rlimit limit = {0};
    sys(prlimit64, 0, RLIMIT_FSIZE, NULL, &limit);
    uint64_t offset = atomic_fetch_add(&store.size, size);
    /* Writing past the limit would raise SIGXFSZ. */
    long result = offset + size > limit.rlim_cur ? -EFBIG : write_zeros(file, offset, size);
    if (!result)
        result = sys(mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, offset);
    if (result >= 0 &&
        !mappings_add(&store.mappings, (mapping){(uint64_t)result, size, inherited, false})) {
        sys(munmap, result, size);
        result = -ENOMEM;
    }
    if (result < 0)
        atomic_compare_exchange_strong(&store.size, &(uint64_t){offset + size}, offset);
    else if (!inherited)
        sys(madvise, result, size, MADV_DONTFORK);
    return result;
}

/* The start time tells apart the programs that one pid runs, and equal pids on other hosts. */
static int create_file(const process_header *header)
{
    int file = -EEXIST;
    for (uint64_t attempt = 0; file == -EEXIST && attempt < 100; attempt++) {
        text path = TEXT_IN(store.path);
        text_add(&path, process.run.directory);
        text_add(&path, "/");
        text_add_decimal(&path, (uint64_t)header->pid, 0);
        text_add(&path, ".");
        text_add_hex(&path, header->start_wall_ns + attempt);
        text_add(&path, PROCESS_FILE_SUFFIX);
        file = (int)sys(openat, AT_FDCWD, store.path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    }
    return file;
}

int store_create(const process_header *header)
{
    int file = create_file(header);
    if (file < 0)
        return file;
    /* The lock tells readers that we run. It lasts as long as the mapping, even if the program
     * closes the descriptor. */
    sys(fcntl, file, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK});

    store.page_size = (size_t)getpagesize();
    store.size = store.retry_ns = 0;
    store.broken = false;
    long address =
        descriptor_identify(&store.file, file) ? extend(file, store.page_size, false) : -EIO;
    if (address >= 0) {
        descriptor_keep(&store.file, file);
        process.header = memcpy((void *)address, header, sizeof *header);
        header_seal(process.header);
        atomic_thread_fence(memory_order_release);
        memcpy(process.header->magic, PROCESS_MAGIC, sizeof header->magic);
    }
    sys(close, file);
    return address < 0 ? (int)address : 0;
}

void store_forget(void)
{
    descriptor_close(&store.file);
    mappings_after_fork(&store.mappings);
    process.header = NULL;
}

/* As extend(), by the descriptor that we hold or else by the file's name. */
static long extend_anyhow(size_t size, bool inherited)
{
    int file = descriptor_check(&store.file);
    if (file >= 0)
        return extend(file, size, inherited);

    file = (int)sys(openat, AT_FDCWD, store.path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
    if (file < 0)
        return file;
    long result = -ESTALE;
    if (descriptor_matches(&store.file, file)) {
        int kept = descriptor_keep(&store.file, file) ? descriptor_check(&store.file) : -1;
        result = extend(kept >= 0 ? kept : file, size, inherited);
    }
    sys(close, file);
    return result;
}

size_t store_payload_size(size_t wanted)
{
    return roundup(sizeof(chunk_header) + wanted, store.page_size) - sizeof(chunk_header);
}

chunk_header *store_add_chunk(chunk_kind kind, size_t payload_size)
{
    if (store.broken || (store.retry_ns && process_now() < store.retry_ns))
        return NULL;
    size_t size = sizeof(chunk_header) + store_payload_size(payload_size);
    long address = extend_anyhow(size, kind == CHUNK_MARKER);
    if (address < 0) {
        store.retry_ns = process_now() + 100 * NS_PER_MS;
        if (process_note(NOTE_NO_SPACE))
            console_say("the recording cannot grow (", strerrordesc_np((int)-address),
                        "): samples are counted as lost until it can");
        return NULL;
    }

    chunk_header *chunk = (chunk_header *)address;
    chunk->kind = (uint16_t)kind;
    chunk->size = (uint16_t)(size / CHUNK_ALIGNMENT);
    chunk->committed = (uint64_t)CHECKSUM_START << 32;
    chunk->magic = CHUNK_MAGIC;
    checked_add(&process.header->chunks, 1);
    return chunk;
}

void store_commit_fixed(chunk_header *chunk, size_t size)
{
    chunk->committed = (uint64_t)checksum_add(CHECKSUM_START, chunk->payload, size) << 32 | size;
}

void store_release_chunk(chunk_header *chunk)
{
    sys(munmap, chunk, mappings_remove(&store.mappings, (uint64_t)chunk).size);
}

bool store_absorb_fault(void *address)
{
    mapping found = mappings_find(&store.mappings, (uint64_t)address);
    /* A child made behind the C library's back has the set, but not the mappings. */
    if (!found.start || !process_is_current())
        return false;
    if (!found.is_parents)
        store.broken = true;
    return sys(mmap, (uint64_t)address & -store.page_size, store.page_size, PROT_READ | PROT_WRITE,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) >= 0;
}
