#include "agent/signals/ring.h"

#include <fcntl.h>

#include "agent/signals/context.h"
#include "base/text.h"

#ifdef __x86_64__

static bool is_ring(uint32_t file)
{
    static const char ring[] = "anon_inode:[io_uring]";
    char buffer[32], target[sizeof ring] = "";
    text path = TEXT_IN(buffer);
    text_add(&path, "/proc/self/fd/");
    text_add_decimal(&path, file, 0);
    sys(readlinkat, AT_FDCWD, buffer, target, sizeof target - 1);
    return __builtin_memcmp(target, ring, sizeof ring) == 0;
}

/* The result has replaced the call's number, so go by its arguments: a descriptor, two counts of
 * entries, and a few flags. Few other calls pass the first test, which needs no system call. */
bool ring_was_waited_on(const ucontext_t *context)
{
    enum { MOST_ENTRIES = 65536, FLAG_LIMIT = 256 };
    const greg_t *registers = context->uc_mcontext.gregs;
    uint32_t submitted = (uint32_t)registers[REG_RSI], awaited = (uint32_t)registers[REG_RDX];
    uint32_t flags = (uint32_t)registers[REG_R10];
    return submitted <= MOST_ENTRIES && awaited && awaited <= MOST_ENTRIES && flags < FLAG_LIMIT &&
           flags & RING_WAITS && is_ring((uint32_t)registers[REG_RDI]);
}

#else

bool ring_was_waited_on(const ucontext_t *context)
{
    return CONTEXT_CALL_NUMBER(context) == RING_ENTER_CALL && context->uc_mcontext.regs[2] &&
           context->uc_mcontext.regs[3] & RING_WAITS;
}

#endif
