/* The compiler's tables for the C library say what reading its code must find. */
#include "capture/unwind/follow_code.h"

#include <criterion/criterion.h>

#include "base/hash.h"
#include "capture/unwind/eh_frame.h"
#include "capture/unwind/elf_module.h"
#include "capture/unwind/prologue.h"

static memory_range text;

static memory_range read_text(void *context, uint64_t address)
{
    (void)context;
    return memory_range_holds(text, address, 1) ? text : (memory_range){0};
}

static const address_space space = {.read_memory = read_text};
static memory_reader memory = {.space = &space};
static code_reader code = {.memory = &memory};

typedef struct {
    double asked, right, wrong;
} score;

/* An error that is no multiple of 16 is caught in the walk, by the stack's alignment. */
static void compare(score *so_far, step_rule found, step_rule truth)
{
    bool is_comparable = found.kind == STEP_SIMPLE && found.cfa_register == REGISTER_SP;
    int64_t error = found.cfa_offset - truth.cfa_offset;
    so_far->asked++;
    so_far->right += is_comparable && !error;
    so_far->wrong += is_comparable && error && (error % 16 == 0 || !found.is_doubtful);
}

static void assert_score(const char *method, score got, double least_right)
{
    cr_assert(got.asked > 1000 && got.right >= least_right * got.asked &&
                  got.wrong <= 0.003 * got.asked,
              "%s: %.0f right and %.0f wrong of %.0f", method, got.right, got.wrong, got.asked);
}

/* Paths to abort() have no return, and glibc's own assembly has some tables that are wrong. */
Test(follow_code, agrees_with_the_tables_of_the_c_library)
{
    module libc = module_from_file(library_path("libc.so.6"), 0);
    text = module_code(&libc);
    score leaves = {0}, callers = {0}, prologues = {0};
    eh_frame_entry function;
    for (uint64_t address = text.start, end; address < libc.end; address = function.end) {
        if (!eh_frame_find(&libc, address, &function))
            continue;
        bool is_whole_function =
            step_read_rule(&libc, address, &end, &end).cfa_offset == CALL_PUSH_BYTES;
        while (is_whole_function && address < function.end) {
            stack_cursor at = {.registers.pc = address, .is_interrupted = true};
            step_rule truth = step_read_rule(&libc, address, &end, &end);
            instruction next;
            code_decode(&code, &address, &next);
            if (truth.kind != STEP_SIMPLE || truth.cfa_register != REGISTER_SP || next.is_padding ||
                hash_mix(address) % (next.flow == FLOW_CALL ? 8 : 128))
                continue;
            if (next.flow != FLOW_CALL) {
                compare(&leaves, follow_to_return(&code, &at, false, &end), truth);
                continue;
            }
            at = (stack_cursor){.registers.pc = address};
            compare(&callers, follow_to_return(&code, &at, false, &end), truth);
            compare(&prologues, prologue_read(&code, function.start, function.end, address), truth);
        }
    }
    assert_score("leaves", leaves, 0.9);
    assert_score("callers", callers, 0.8);
    assert_score("prologues", prologues, 0.95);
}

/* The sanitizers watch that nothing else is read or written. */
Test(follow_code, gives_a_rule_for_its_own_address_whatever_the_bytes)
{
    static uint64_t noise[512];
    text = (memory_range){0x10000, sizeof noise, (const uint8_t *)noise};
    for (uint64_t round = 0; round < 100; round++) {
        for (size_t i = 0; i < sizeof noise / sizeof *noise; i++)
            noise[i] = hash_mix(round << 32 | i);
        code.start = 0;
        for (uint64_t pc = text.start - 4, end; pc < text.start + text.size + 99; pc += 100) {
            stack_cursor at = {made_up_registers(pc), round % 2};
            follow_to_return(&code, &at, false, &end);
            cr_assert_gt(end, cursor_address(&at));
            cr_assert_neq(prologue_read(&code, text.start, pc + 64, pc).kind, STEP_IN_FULL);
            if (pc % 16 == 0)
                cr_assert_neq(prologue_find(&code, pc, false).kind, STEP_IN_FULL);
            follow_step(&code, &at, false);
        }
    }
}

#ifdef __x86_64__
/* The size of the frame at each instruction of `bytes` in turn, the return address included. */
static void assert_frames(const char *bytes, size_t size, const int *expected)
{
    text = (memory_range){0x10000, size, (const uint8_t *)bytes};
    memory.last = (memory_range){0};
    code.start = 0;
    for (uint64_t address = text.start, end; address < text.start + size; expected++) {
        stack_cursor at = {.registers.pc = address, .is_interrupted = true};
        step_rule rule = follow_to_return(&code, &at, false, &end);
        cr_assert(!*expected || (rule.kind == STEP_SIMPLE && rule.cfa_offset == *expected &&
                                 rule.return_slot == -1),
                  "at offset %lu", address - text.start);
        code_decode(&code, &address, &(instruction){0});
    }
}

#define ASSERT_FRAMES(bytes, ...)                                                                  \
    assert_frames(bytes, sizeof(bytes) - 1, (const int[]){__VA_ARGS__})

Test(follow_code, passes_a_call_with_no_frame_only_if_the_callee_returns)
{
    ASSERT_FRAMES("\xe8\1\0\0\0\xc3\xc3", 8, 8, 8);   /* call 1f; ret; 1: ret */
    const char aborts[] = "\xe8\1\0\0\0\xc3\x0f\x0b"; /* call 1f; ret; 1: ud2 */
    assert_frames(aborts, sizeof aborts - 1, (const int[]){0, 8, 0});
    stack_cursor at = {.registers.pc = text.start, .is_interrupted = true};
    cr_assert_eq(follow_to_return(&code, &at, false, &(uint64_t){0}).kind, STEP_NEVER_RETURNS);
}

Test(follow_code, finds_a_frame_kept_in_a_scratch_register_across_a_helper)
{
    /* mov %rsp, %rcx; and $-32, %rsp; call 1f; mov %rcx, %rsp; ret; 1: ret */
    ASSERT_FRAMES("\x48\x89\xe1\x48\x83\xe4\xe0\xe8\4\0\0\0\x48\x89\xcc\xc3\xc3", 8, 8, 8, 8, 8, 8);
}

Test(follow_code, knows_the_stubs_of_linkers)
{
    /* mold: endbr64; mov $1, %r11d; jmp *slot */
    ASSERT_FRAMES("\xf3\x0f\x1e\xfa\x41\xbb\1\0\0\0\xff\x25\1\0\0\0", 8, 8, 8);
    /* Lazy binding: push $1; jmp header; header: push slot; jmp *slot */
    ASSERT_FRAMES("\x68\1\0\0\0\xe9\0\0\0\0\xff\x35\1\0\0\0\xff\x25\1\0\0\0", 8, 16, 16, 24);
    /* A retpoline: call 2f; 1: pause; lfence; jmp 1b; 2: mov %r11, (%rsp); ret */
    ASSERT_FRAMES("\xe8\7\0\0\0\xf3\x90\x0f\xae\xe8\xeb\xf9\x4c\x89\x1c\x24\xc3", 8, 0, 0, 0, 16,
                  16);
}
#endif
