/* Spins in code whose unwind rules are missing, or lead to a frame pointer that is no good. */
#include <stdint.h>
#include <sys/mman.h>

#include "hazard.h"

/* Counts `steps` down with `frame` in the frame pointer. */
typedef void spinner(long steps, uintptr_t frame);
spinner without_rules, with_wrong_rules, with_frame_rules;

#ifdef __x86_64__
#define SPIN "xchg %rsi, %rbp\n1: dec %rdi\njnz 1b\nmov %rsi, %rbp\nret\n"
#define FRAME_RULES ".cfi_def_cfa %rbp, 16\n.cfi_offset %rbp, -16\n"
#else
#define SPIN "mov x2, x29\nmov x29, x1\n1: subs x0, x0, 1\nb.ne 1b\nmov x29, x2\nret\n"
#define FRAME_RULES ".cfi_def_cfa x29, 16\n.cfi_offset x29, -16\n.cfi_offset x30, -8\n"
#endif
#define FUNCTION(name, body)                                                                       \
    __asm__(".text\n.globl " name "\n.type " name ", %function\n" name ":\n" body ".size " name    \
            ", . - " name)

FUNCTION("without_rules", SPIN);
FUNCTION("with_wrong_rules",
         ".cfi_startproc\n.cfi_def_cfa_offset 0x40000000\n" SPIN ".cfi_endproc\n");
FUNCTION("with_frame_rules", ".cfi_startproc\n" FRAME_RULES SPIN ".cfi_endproc\n");

static const struct {
    const char *name;
    spinner *spin;
} functions[] = {{"without_rules", without_rules},
                 {"with_wrong_rules", with_wrong_rules},
                 {"with_frame_rules", with_frame_rules}};

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    spinner *spin = ROW_NAMED(functions, argv[1])->spin;
    size_t page = (size_t)getpagesize();
    char *memory = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(mprotect(memory + page, page, PROT_NONE) == 0);
    uintptr_t edge = (uintptr_t)memory + page;
    uintptr_t cycle[2] = {(uintptr_t)cycle, (uintptr_t)spin + 8};
    const uintptr_t frames[] = {
        0,        1,    -(uintptr_t)8,    0xdeadbeefdeadbeef,           edge - 12,
        edge - 8, edge, (uintptr_t)cycle, (uintptr_t)cycle + (64 << 20)};
    size_t turn = 0;
    MEASURED(FIRST_FUNCTION)
        REPEAT_FOR(work_seconds)
            spin(200000, frames[turn++ % COUNT_OF(frames)]);
}
