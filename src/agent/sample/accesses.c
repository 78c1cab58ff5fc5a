#include "agent/sample/accesses.h"

#include <elf.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "agent/guest/system.h"
#include "agent/sandbox.h"
#include "agent/signals/context.h"
#include "capture/last_access.h"

extern void *__libc_stack_end; /* Near the top of the main thread's stack. */

enum {
    PAGE = 4096,
    MAIN_STACK = 8 << 20, /* Its usual limit. */
};

sample_access accesses_find(const walk_request *walk)
{
    register_set registers;
    registers_from_context(&registers, walk->context);
    address_space space = walk_space(walk);
    return last_access_find(&space, &registers, CONTEXT_FLAGS(walk->context));
}

/* It does not touch the page, which may be a device's. */
static bool is_mapped(uint64_t address)
{
    return sandbox_allows_probes() && !sys(msync, address & -(uint64_t)PAGE, PAGE, MS_ASYNC);
}

/* The program's own thread-locals end at the thread pointer. Only the loader knows where those of
 * libraries are. */
static bool locate_thread_local(sample_access *access, record_log *log)
{
    const Elf64_Phdr *segments = (const Elf64_Phdr *)getauxval(AT_PHDR);
    uint64_t size = 0;
    for (size_t i = getauxval(AT_PHNUM); i--;)
        if (segments[i].p_type == PT_TLS && segments[i].p_align)
            size = (segments[i].p_memsz + segments[i].p_align - 1) & -segments[i].p_align;
    bool is_relative = access->place == PLACE_THREAD;
    /* On x86-64 a thread's descriptor is at its thread pointer. */
    uint64_t offset = access->address + size - (is_relative ? 0 : (uint64_t)pthread_self());
    module program;
    bool is_programs = offset < size && modules_find((uint64_t)segments, log, &program);
    if (is_programs || is_relative) {
        access->place = PLACE_THREAD;
        access->module = is_programs ? program.id : 0;
        access->address = is_programs ? offset : 0;
    }
    return is_programs || is_relative;
}

static bool locate(sample_access *access, const walk_request *walk)
{
    uint64_t address = access->address;
    module holder;
    if (locate_thread_local(access, walk->log))
        return true;
    if (walk->search->cfa) {
        access->place = PLACE_FRAME;
        access->module = frame_module(walk->search->holder);
        access->code = frame_address(walk->search->holder);
        access->below_cfa = walk->search->cfa - address;
    } else if (address - walk->bounds->low < walk->bounds->high - walk->bounds->low ||
               (uint64_t)__libc_stack_end - address < MAIN_STACK) {
        access->place = PLACE_STACK;
    } else if (modules_find(address, walk->log, &holder) && holder.id) {
        access->place = PLACE_MODULE;
        access->module = holder.id;
        access->address -= holder.bias;
    } else {
        return is_mapped(address);
    }
    return true;
}

void accesses_locate(sample_access *access, const walk_request *walk)
{
    if (!locate(access, walk))
        *access = (sample_access){.kind = ACCESS_LOST, .distance = access->distance};
}
