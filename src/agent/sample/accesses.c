#include "agent/sample/accesses.h"

#include <sys/mman.h>

#include "agent/guest/system.h"
#include "agent/sandbox.h"
#include "capture/last_access.h"

extern void *__libc_stack_end; /* Near the top of the main thread's stack. */

enum {
    PAGE = 4096,
    MAIN_STACK = 8 << 20,    /* Its usual limit. */
    THREAD_LOCALS = 1 << 20, /* More than programs have. */
};

sample_access accesses_find(const walk_request *walk)
{
    register_set registers;
    registers_from_context(&registers, walk->context);
    address_space space = walk_space(walk);
#ifdef __x86_64__
    uint64_t flags = (uint64_t)walk->context->uc_mcontext.gregs[REG_EFL];
#else
    uint64_t flags = 0;
#endif
    return last_access_find(&space, &registers, flags);
}

/* It does not touch the page, which may be a device's. */
static bool is_mapped(uint64_t address)
{
    return sandbox_allows_probes() && !sys(msync, address & -(uint64_t)PAGE, PAGE, MS_ASYNC);
}

static bool locate(sample_access *access, const walk_request *walk)
{
    uint64_t address = access->address;
    module holder;
    if (access->place == PLACE_THREAD) {
        access->address = address < THREAD_LOCALS ? address : 0;
    } else if (walk->search->cfa) {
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
