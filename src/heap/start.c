/* How the agent starts libsect-heap.so, and what keeps that from seeing the allocator. */
#include "heap/start.h"

#include <dlfcn.h>
#include <errno.h>
#include <gnu/libc-version.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "base/macros.h"
#include "heap/events.h"
#include "heap/next.h"
#include "heap/sampler.h"

extern __attribute__((weak, visibility("default"))) void sect_agent_start(void);

static bool needs_no_early_start;

/* The program calls the first definition. If that is its own, it may still pass calls on. */
static bool malloc_leads_to_ours(void)
{
    typeof(malloc) *first_malloc = dlsym(RTLD_DEFAULT, "malloc");
    typeof(free) *first_free = dlsym(RTLD_DEFAULT, "free");
    uint64_t before = sampler_bytes_left = UINT64_MAX;
    first_free(first_malloc(1));
    uint64_t after = sampler_bytes_left;
    sampler_bytes_left = 0;
    return after != before;
}

static uint32_t start(const heap_recorder *recorder)
{
    next_find();
    needs_no_early_start = true;
    if (next_is_sanitizer()) {
        sampler_start(NULL);
        return NOTE_HEAP_SANITIZER;
    }
    bool sees_malloc = malloc_leads_to_ours();
    next_describe(&HEAP_LIBRARY);
    events_recorder = recorder;
    sampler_start(sees_malloc ? recorder : NULL);
    return sees_malloc ? 0 : NOTE_HEAP_OTHER_MALLOC;
}

static void after_fork(void)
{
    sampler_after_fork();
    events_after_fork();
}

heap_library HEAP_LIBRARY = {.start = start, .after_fork = after_fork};

static void *module_of(const void *code)
{
    Dl_info place;
    return dladdr(code, &place) ? place.dli_fbase : NULL;
}

/* The agent calls the C library, the loader and malloc as it starts. So none of them may be half
 * way through a call, as it may be if it called us, or if another malloc comes before ours. */
static bool is_safe_to_start(uint64_t caller)
{
    void *module = module_of((void *)caller);
    return module && module != module_of(gnu_get_libc_version) &&
           module != (void *)getauxval(AT_BASE) && !next_is_allocator(caller) &&
           dlsym(RTLD_DEFAULT, "malloc") == malloc;
}

void start_agent_if_due(size_t size, uint64_t caller)
{
    /* The first is more than the C++ library's reserve for exceptions, so that most programs start
     * as they do without us. The second spaces out the checks, which are slow. */
    enum { UNSEEN_BYTES = 256 << 10, BYTES_BETWEEN_CHECKS = 4 << 10 };
    static size_t bytes_left = UNSEEN_BYTES;
    if (needs_no_early_start || !sect_agent_start || next_is_sanitizer())
        return;
    bytes_left -= MIN(size, bytes_left);
    if (bytes_left)
        return;
    bytes_left = BYTES_BETWEEN_CHECKS;
    int error = errno;
    /* A program's preinit_array runs even before the C library has set `environ`. */
    if (environ && is_safe_to_start(caller)) {
        needs_no_early_start = true;
        sect_agent_start();
    }
    errno = error;
}

__attribute__((constructor)) static void on_load(void)
{
    static const char alone[] =
        "sect: " HEAP_LIBRARY_FILE " records nothing alone: add libsect.so to LD_PRELOAD\n";
    next_find();
    if (next_is_sanitizer())
        next_examine();
    needs_no_early_start = true;
    if (sect_agent_start)
        return;
    sampler_start(NULL);
    if (write(STDERR_FILENO, alone, sizeof alone - 1) < 0)
        return; /* There is nowhere else to say it. */
}
