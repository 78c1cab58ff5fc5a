#include "synth/runtime/generators.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The instructions that the loops are made of. Each string is as long on both processors. */
/* clang-format off */
#if defined(__x86_64__)
#define AGAIN             "sub $1, %[steps]\n jnz 1b\n"
#define MULTIPLY(x, y)    "imul %[" #y "], %[" #x "]\n"
#define ADD(x, y)         "add %[" #y "], %[" #x "]\n"
#define MASK(x, y)        "and %[" #y "], %[" #x "]\n"
#define TIMES_FIVE(x)     "lea (%[" #x "], %[" #x "], 4), %[" #x "]\n"
#define COPY(x, y)        "mov %[" #y "], %[" #x "]\n"
#define LOAD(x, at, by)   "mov (%[" #at "], %[" #by "]), %[" #x "]\n"
#define RELOAD(x, at)     "add (%[" #at "]), %[" #x "]\n"
#define STORE(x, at, by)  "mov %[" #x "], (%[" #at "], %[" #by "])\n"
#define SKIP_BY_TOP_BIT(x) "add %[" #x "], %[" #x "]\n jc 2f\n nop\n 2:\n"
#define JUMP              "jmp"
/* A call would write to the stack, so the way back is in a register. */
#define ENTER(x)          "lea 2f(%%rip), %%r11\n jmp *%[" #x "]\n 2:\n"
#define LEAVE             "jmp *%r11"
#define LINK_REGISTER     "r11"
#elif defined(__aarch64__)
#define AGAIN             "subs %[steps], %[steps], 1\n b.ne 1b\n"
#define MULTIPLY(x, y)    "mul %[" #x "], %[" #x "], %[" #y "]\n"
#define ADD(x, y)         "add %[" #x "], %[" #x "], %[" #y "]\n"
#define MASK(x, y)        "and %[" #x "], %[" #x "], %[" #y "]\n"
#define TIMES_FIVE(x)     "add %[" #x "], %[" #x "], %[" #x "], lsl 2\n"
#define COPY(x, y)        "mov %[" #x "], %[" #y "]\n"
#define LOAD(x, at, by)   "ldr %[" #x "], [%[" #at "], %[" #by "]]\n"
#define RELOAD(x, at)     LOAD(x, at, x)
#define STORE(x, at, by)  "str %[" #x "], [%[" #at "], %[" #by "]]\n"
#define SKIP_BY_TOP_BIT(x) "adds %[" #x "], %[" #x "], %[" #x "]\n b.cs 2f\n nop\n 2:\n"
#define JUMP              "b"
#define ENTER(x)          "nop\n blr %[" #x "]\n"
#define LEAVE             "ret"
#define LINK_REGISTER     "x30"
#else
#error "the generators are written for x86-64 and aarch64"
#endif

#define REPEAT(count, code) ".rept " #count "\n" code ".endr\n"
#define WALK_ON             TIMES_FIVE(offset) ADD(offset, increment) MASK(offset, mask)

/* A loop with four values, `a` to `d`, that start at 0. Areas hold nothing but zeros. Every value
 * that is loaded is used or outlives the step, or Valgrind would leave the load out. */
#define LOOP(body, ...)                                                                            \
    uint64_t a = 0, b = 0, c = 0, d = 0;                                                           \
    __asm__ volatile(".balign 32\n 1:\n" body AGAIN                                                \
                     : [steps] "+&r"(steps), [offset] "+&r"(at->offset),                           \
                       [a] "+&r"(a), [b] "+&r"(b), [c] "+&r"(c), [d] "+&r"(d)                      \
                     : __VA_ARGS__ : "cc", "memory", LINK_REGISTER)

#define WALK  [base] "r"(at->base), [increment] "r"(at->increment), [mask] "r"(at->mask)
#define PART(n) [part##n] "r"(at->base + (n) * part_size(at))

/* Line N jumps to line 5N + 7, from line 0 until that would come back there. */
__asm__(".pushsection .rodata\n .balign 64\n"
        ".globl generator_code_page\n .hidden generator_code_page\n generator_code_page:\n"
        ".Lpage: .set .Lline, 0\n"
        REPEAT(64, ".set .Lnext, (5 * .Lline + 7) % 64\n"
                   ".if .Lnext\n" JUMP " .Lpage + 64 * .Lnext\n .else\n" LEAVE "\n .endif\n"
                   ".balign 64\n .set .Lline, .Lline + 1\n")
        ".popsection\n");
/* clang-format on */

/* The mask leaves out the bits within a line. */
static inline uint64_t part_size(const walk *at)
{
    return at->mask + (at->mask & -at->mask);
}

static void run_dependent(uint64_t steps, walk *at)
{
    LOOP(REPEAT(30, MULTIPLY(a, b)), WALK);
}

static void run_independent(uint64_t steps, walk *at)
{
    LOOP(REPEAT(10, ADD(a, mask) ADD(b, mask) ADD(c, mask) ADD(d, mask) ADD(offset, mask))
             REPEAT(3, ADD(a, mask) ADD(b, mask) ADD(c, mask) ADD(d, mask)),
         WALK);
}

static void run_load_hits(uint64_t steps, walk *at)
{
    LOOP(REPEAT(12, RELOAD(a, base) RELOAD(b, base) RELOAD(c, base) RELOAD(d, base)), WALK);
}

static void run_store_hits(uint64_t steps, walk *at)
{
    LOOP(REPEAT(48, STORE(a, base, b)), WALK);
}

static void run_load_misses(uint64_t steps, walk *at)
{
    LOOP(WALK_ON LOAD(a, base, offset) LOAD(b, part1, offset) LOAD(c, part2, offset)
             LOAD(d, part3, offset),
         WALK, PART(1), PART(2), PART(3));
}

static void run_store_misses(uint64_t steps, walk *at)
{
    LOOP(WALK_ON STORE(a, base, offset) STORE(a, part1, offset) STORE(a, part2, offset)
             STORE(a, part3, offset),
         WALK, PART(1), PART(2), PART(3));
}

/* Each address waits for the load before it, as in a linked list. */
static void run_chase(uint64_t steps, walk *at)
{
#define CHASE(part) LOAD(a, part, offset) ADD(offset, a)
    LOOP(WALK_ON CHASE(base) CHASE(part1) CHASE(part2) CHASE(part3), WALK, PART(1), PART(2),
         PART(3));
}

static void run_fetch(uint64_t steps, walk *at)
{
    LOOP(WALK_ON COPY(a, base) ADD(a, offset) ENTER(a), WALK);
}

/* Eight branches by the top bits of a random number, so any predictor gets half of them wrong. */
static void run_branch(uint64_t steps, walk *at)
{
    LOOP(MULTIPLY(offset, factor) ADD(offset, factor) COPY(a, offset) REPEAT(8, SKIP_BY_TOP_BIT(a)),
         [factor] "r"(UINT64_C(0xd1342543de82ef95)));
}

/* Random bytes are computed in the kernel, with little memory. The C library might avoid it. */
static void run_system(uint64_t steps, walk *at)
{
    (void)at;
    char bytes[4096];
    while (steps--)
        syscall(SYS_getrandom, bytes, sizeof bytes, 0);
}

/* Reading a fresh page is a fault that adds nothing to the resident memory. */
static void run_faults(uint64_t steps, walk *at)
{
    while (steps--) {
        (void)*(volatile char *)(at->base + at->offset);
        at->offset = (at->offset + at->increment) & at->mask;
        if (!at->offset)
            madvise(at->base, part_size(at), MADV_DONTNEED);
    }
}

const generator generators[GENERATOR_COUNT] = {
    [DEPENDENT] = {"dependent", run_dependent, AREA_NONE, 32, 0, 0},
    [INDEPENDENT] = {"independent", run_independent, AREA_NONE, 64, 0, 0},
    [LOAD_L1] = {"load_l1", run_load_hits, AREA_L1, 50, 48, 0},
    [STORE_L1] = {"store_l1", run_store_hits, AREA_L1, 50, 0, 48},
    [LOAD_L2] = {"load_l2", run_load_misses, AREA_L2, 9, AREA_PARTS, 0},
    [STORE_L2] = {"store_l2", run_store_misses, AREA_L2, 9, 0, AREA_PARTS},
    [LOAD_LL] = {"load_ll", run_load_misses, AREA_LL, 9, AREA_PARTS, 0},
    [STORE_LL] = {"store_ll", run_store_misses, AREA_LL, 9, 0, AREA_PARTS},
    [LOAD_MEMORY] = {"load_memory", run_load_misses, AREA_MEMORY, 9, AREA_PARTS, 0},
    [STORE_MEMORY] = {"store_memory", run_store_misses, AREA_MEMORY, 9, 0, AREA_PARTS},
    [CHASE_MEMORY] = {"chase_memory", run_chase, AREA_MEMORY, 13, AREA_PARTS, 0},
    [FETCH_L2] = {"fetch_l2", run_fetch, AREA_CODE_L2, 73, 0, 0},
    [FETCH_MEMORY] = {"fetch_memory", run_fetch, AREA_CODE_MEMORY, 73, 0, 0},
    [BRANCH] = {"branch", run_branch, AREA_NONE, 25, 0, 0},
    [SYSTEM] = {"system", run_system, AREA_NONE, 20000, 0, 0},
    [FAULTS] = {"faults", run_faults, AREA_FAULTS, 2000, 0, 0},
};
