/* How the agent starts libsect-heap.so, and what keeps that from seeing the allocator. */
#include <dlfcn.h>
#include <unistd.h>

#include "heap/events.h"
#include "heap/next.h"
#include "heap/sampler.h"

/* Every sanitizer that has an allocator defines the first. The second is the agent's. */
extern __attribute__((weak, visibility("default"))) void __sanitizer_get_allocated_size(void),
    sect_agent_pause(void);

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
    if (__sanitizer_get_allocated_size) {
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

__attribute__((constructor)) static void on_load(void)
{
    static const char alone[] =
        "sect: " HEAP_LIBRARY_FILE " records nothing alone: add libsect.so to LD_PRELOAD\n";
    next_find();
    if (sect_agent_pause)
        return;
    sampler_start(NULL);
    if (write(STDERR_FILENO, alone, sizeof alone - 1) < 0)
        return; /* There is nowhere else to say it. */
}
