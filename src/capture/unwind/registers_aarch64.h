/* aarch64. See registers.h. */
#pragma once

enum {
    REGISTER_FP = 29,
    REGISTER_RETURN = 30,
    REGISTER_SP = 31,
    REGISTER_COUNT = 32,
    PROGRAM_COUNTER = 32,
    CALL_PUSH_BYTES = 0,
    SIGNAL_CONTEXT_OFFSET = 128, /* After the siginfo_t. */
};

/* x0 to x30, sp and pc are in DWARF's order there. */
static inline size_t registers_context_offset(unsigned number)
{
    return offsetof(ucontext_t, uc_mcontext.regs) + number * sizeof(uint64_t);
}

/* Knows the four instructions of a PLT entry, for which linkers write no tables; the PLT's header,
 * which is a push and then such an entry; and the return from a system call. */
static inline int frameless_code_push(const uint8_t *code)
{
    const uint32_t header_push = 0xa9bf7bf0; /* stp x16, x30, [sp, #-16]! */
    uint32_t before[CODE_BYTES_BEFORE / 4], next;
    __builtin_memcpy(before, code - sizeof before, sizeof before);
    __builtin_memcpy(&next, code, sizeof next);
    bool is_frameless = next == header_push || (next & 0x9f00001f) == 0x90000010 || /* adrp x16 */
                        (next & 0xffc003ff) == 0xf9400211 || /* ldr x17, [x16] */
                        (next & 0xffc003ff) == 0x91000210 || /* add x16, x16 */
                        next == 0xd61f0220 ||                /* br x17 */
                        before[3] == 0xd4000001;             /* svc 0 */
    if (!is_frameless)
        return -1;
    for (unsigned i = 0; i < CODE_BYTES_BEFORE / 4; i++)
        if (before[i] == header_push)
            return 16;
    return 0;
}
