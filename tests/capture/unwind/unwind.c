/* Walks saved copies of this process's stack, after the frames are gone, as an observer in another
 * process would. The compiler's own unwinder, run on the live stack, says what is right. */
#include "capture/unwind/unwind.h"

#include <alloca.h>
#include <criterion/criterion.h>
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unwind.h>

#include "base/macros.h"
#include "capture/unwind/elf_module.h"

static struct {
    register_set registers;
    memory_range stack;
    uint64_t signal_return;
    size_t caller_count;
    uint64_t callers[110000]; /* An address in each one's current instruction. */
} saved;

static module modules[32];
static uint32_t module_count;
static const void *hidden_code, *refused_code, *code_without_tables;
static call_stack found;

static _Unwind_Reason_Code note_caller(struct _Unwind_Context *context, void *is_leaf)
{
    int is_interrupted;
    uint64_t pc = _Unwind_GetIPInfo(context, &is_interrupted);
    if (!*(bool *)is_leaf && pc && pc != saved.signal_return)
        saved.callers[saved.caller_count++] = pc - !is_interrupted;
    *(bool *)is_leaf = false;
    return _URC_NO_REASON;
}

static uint64_t top_of_stack(void)
{
    pthread_attr_t attributes;
    void *bottom;
    size_t size;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &bottom, &size);
    pthread_attr_destroy(&attributes);
    return (uint64_t)bottom + size;
}

__attribute__((no_sanitize("address"))) static memory_range copy_stack(uint64_t start)
{
    size_t size = top_of_stack() - start;
    uint8_t *copy = malloc(size);
    for (size_t i = 0; i < size; i++)
        copy[i] = ((const volatile uint8_t *)start)[i];
    return (memory_range){start, size, copy};
}

/* The leaf of every saved stack. */
static void save_stack(void)
{
    ucontext_t context = {0};
    getcontext(&context);
    registers_from_context(&saved.registers, &context);
    free((void *)saved.stack.bytes); /* NOLINT(bugprone-signal-handler): see below. */
    saved.stack = copy_stack(saved.registers.values[REGISTER_SP]);
    saved.caller_count = 0;
    /* NOLINTNEXTLINE(bugprone-signal-handler): the signal is raised by the test itself. */
    _Unwind_Backtrace(note_caller, &(bool){true});
}

static memory_range read_saved_stack(void *context, uint64_t address)
{
    (void)context;
    if (memory_range_holds(saved.stack, address, 1))
        return saved.stack;
    for (uint32_t id = 1; id <= module_count; id++)
        if (module_holds(&modules[id], address))
            return module_code(&modules[id]);
    return (memory_range){0};
}

static bool holds(const module *in, const void *code)
{
    return module_holds(in, (uint64_t)code);
}

/* The tables come from the files, not from memory. */
static bool find_module(void *context, uint64_t address, module *result)
{
    (void)context;
    Dl_info symbol;
    struct link_map *link;
    *result = (module){0};
    if (!dladdr1((void *)address, &symbol, (void **)&link, RTLD_DL_LINKMAP))
        return true;
    uint32_t id = 1;
    while (id <= module_count && modules[id].bias != link->l_addr)
        id++;
    if (id > module_count)
        modules[++module_count] =
            module_from_file(*link->l_name ? link->l_name : "/proc/self/exe", link->l_addr);
    *result = modules[id];
    result->id = id;
    if (holds(result, code_without_tables))
        result->eh_frame_header = 0;
    result->is_hidden = holds(result, hidden_code);
    return !holds(result, refused_code);
}

static bool walk_saved_stack(uint32_t depth_limit)
{
    static rule_cache cache;
    static uint32_t debt;
    unwinder with = {{read_saved_stack, find_module, NULL, NULL},
                     &cache,
                     saved.signal_return,
                     &debt,
                     1000000,
                     depth_limit,
                     NULL};
    return unwind_stack(&with, &saved.registers, &found);
}

static uint64_t found_address(uint32_t depth)
{
    return modules[frame_module(found.frames[depth])].bias + frame_address(found.frames[depth]);
}

static void assert_callers_are_right(void)
{
    cr_assert_eq(found_address(0), saved.registers.pc);
    cr_assert_leq(found.depth - 1, saved.caller_count);
    for (uint32_t i = 1; i < found.depth; i++)
        cr_assert_eq(found_address(i), saved.callers[i - 1], "frame %u is wrong", i);
}

/* The second walk finds its rules in the cache. */
static void assert_whole_and_right(void)
{
    for (int walk = 0; walk < 2; walk++) {
        cr_assert(walk_saved_stack(STACK_DEPTH_LIMIT));
        assert_callers_are_right();
        cr_assert(found.whole && found.depth == saved.caller_count + 1, "%u of %zu frames",
                  found.depth, saved.caller_count + 1);
    }
}

static int compare_and_save(const void *left, const void *right)
{
    save_stack();
    return *(const char *)left - *(const char *)right;
}

static void save_inside_libc(void)
{
    char letters[] = "the quick brown fox";
    qsort(letters, sizeof letters, 1, compare_and_save);
}

static void save_at_depth(unsigned depth)
{
    if (depth)
        save_at_depth(depth - 1);
    else
        save_stack();
}

Test(unwind, passes_through_a_library_without_frame_pointers)
{
    save_inside_libc();
    assert_whole_and_right();
}

static void *save_in_thread(void *unused)
{
    save_inside_libc();
    return unused;
}

Test(unwind, reaches_the_entry_point_of_a_thread_that_has_ended)
{
    pthread_t thread;
    cr_assert_eq(pthread_create(&thread, NULL, save_in_thread, NULL), 0);
    pthread_join(thread, NULL);
    assert_whole_and_right();
}

static void save_in_handler(int number)
{
    if (number == SIGUSR1)
        saved.signal_return = (uint64_t)__builtin_return_address(0);
    save_inside_libc();
}

Test(unwind, passes_through_a_signal_and_leaves_out_its_trampoline)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = save_in_handler}, NULL);
    raise(SIGUSR1);
    assert_whole_and_right();
}

static void assert_both_ends_are_right(void)
{
    uint32_t gap = 1;
    for (; gap < found.depth && found.frames[gap] != FRAME_GAP; gap++)
        cr_assert_eq(found_address(gap), saved.callers[gap - 1]);
    cr_assert(found.whole && found.depth == STACK_DEPTH_LIMIT && gap < found.depth - 100);
    for (uint32_t i = gap + 1; i < found.depth; i++)
        cr_assert_eq(found_address(i), saved.callers[saved.caller_count - (found.depth - i)]);
}

Test(unwind, keeps_both_ends_of_a_stack_that_is_too_deep)
{
    save_at_depth(0);
    unsigned just_fits = STACK_DEPTH_LIMIT - 1 - (unsigned)saved.caller_count;
    save_at_depth(just_fits);
    assert_whole_and_right();
    for (unsigned excess = 1; excess < 10000; excess *= 3) {
        save_at_depth(just_fits + excess);
        cr_assert(walk_saved_stack(STACK_DEPTH_LIMIT));
        assert_both_ends_are_right();
    }
    cr_assert(walk_saved_stack(1) && !found.whole && found.depth == 1);
}

Test(unwind, walks_a_very_deep_stack_to_its_end_only_now_and_then)
{
    save_at_depth(100000);
    unsigned whole = 0;
    for (int walk = 0; walk < 200; walk++) /* These use up the debt that is tolerated. */
        walk_saved_stack(STACK_DEPTH_LIMIT);
    for (int walk = 0; walk < 30; walk++) {
        cr_assert(walk_saved_stack(STACK_DEPTH_LIMIT));
        whole += found.whole;
        (found.whole ? assert_both_ends_are_right : assert_callers_are_right)();
    }
    /* A long walk counts for 0.41 of a period and a short one for 0.02, and the mean is 0.25. */
    cr_assert(whole == 17 || whole == 18, "%u were whole", whole);
}

/* This file is built without optimization, so its functions return by the frame pointer. */
static void forget_all_but_the_stack_pointer(void)
{
    saved.registers.known = 1U << REGISTER_SP;
}

Test(unwind, needs_no_register_but_the_stack_pointer)
{
    save_inside_libc();
    forget_all_but_the_stack_pointer();
    assert_whole_and_right();
}

Test(unwind, follows_the_code_of_a_library_without_tables)
{
    code_without_tables = dlsym(RTLD_NEXT, "getpid");
    save_inside_libc();
    assert_whole_and_right();
}

Test(unwind, follows_the_code_of_a_program_without_tables)
{
    code_without_tables = save_stack;
    pthread_t thread;
    cr_assert_eq(pthread_create(&thread, NULL, save_in_thread, NULL), 0);
    pthread_join(thread, NULL);
    assert_whole_and_right();
    forget_all_but_the_stack_pointer();
    assert_whole_and_right();
}

Test(unwind, a_short_copy_gives_a_cut_stack_and_never_a_wrong_one)
{
    save_inside_libc();
    size_t whole_size = saved.stack.size;
    uint32_t depth = 1;
    for (saved.stack.size = 0; saved.stack.size <= whole_size; saved.stack.size += 100) {
        cr_assert(walk_saved_stack(STACK_DEPTH_LIMIT));
        assert_callers_are_right();
        cr_assert_geq(found.depth, depth);
        cr_assert_eq(found.whole, found.depth == saved.caller_count + 1);
        depth = found.depth;
    }
    cr_assert_gt(depth, 4);
}

Test(unwind, a_hidden_module_keeps_only_its_leaf)
{
    save_inside_libc();
    hidden_code = save_stack;
    cr_assert(walk_saved_stack(STACK_DEPTH_LIMIT) && found.whole);
    const module *own = &modules[frame_module(found.frames[0])];
    cr_assert(holds(own, save_stack));
    uint32_t depth = 1;
    for (size_t i = 0; i < saved.caller_count; i++)
        if (!holds(own, (void *)saved.callers[i]))
            cr_assert_eq(found_address(depth++), saved.callers[i]);
    cr_assert(found.depth == depth && depth > 2 && depth < saved.caller_count);
}

Test(unwind, is_abandoned_when_a_module_cannot_be_had)
{
    save_inside_libc();
    refused_code = dlsym(RTLD_NEXT, "getpid");
    cr_assert_not(walk_saved_stack(STACK_DEPTH_LIMIT));
}

#ifdef __x86_64__
/* Each calls its first argument, and hands it the other two as its first two. */
typedef void relay(void *callee, void *first, void *second);
relay frame_in_r12, spoils_r12, frame_in_rax, frame_on_stack, realigned, without_tables;

#define RELAY(name, before, after)                                                                 \
    __asm__(".pushsection .text\n" #name ":\n" before "\nmov %rdi, %r11; mov %rsi, %rdi;"          \
            "mov %rdx, %rsi; call *%r11\n" after "\n.popsection")

RELAY(frame_in_r12,
      ".cfi_startproc; push %r12; .cfi_offset %r12, -16; mov %rsp, %r12; .cfi_def_cfa %r12, 16;"
      "sub $200, %rsp; and $-64, %rsp",
      "mov %r12, %rsp; pop %r12; ret; .cfi_endproc");
RELAY(spoils_r12,
      ".cfi_startproc; push %r12; .cfi_def_cfa_offset 16; .cfi_offset %r12, -16; xor %r12, %r12",
      "pop %r12; ret; .cfi_endproc");
/* As in OpenSSL: the CFA is *(rsp + 8) + 8. */
RELAY(frame_on_stack,
      ".cfi_startproc; mov %rsp, %rax; sub $200, %rsp; and $-64, %rsp; mov %rax, 8(%rsp);"
      ".cfi_escape 0x0f, 5, 0x77, 8, 0x06, 0x23, 8",
      "mov 8(%rsp), %rsp; ret; .cfi_endproc");
/* As GCC realigns a frame: the CFA is *(rbp - 8), and the caller's rbp is at rbp. */
RELAY(realigned,
      ".cfi_startproc; lea 8(%rsp), %r10; and $-64, %rsp; push -8(%r10); push %rbp; mov %rsp, %rbp;"
      "push %r10; sub $40, %rsp; .cfi_escape 0x10, 6, 2, 0x76, 0, 0x0f, 3, 0x76, 0x78, 0x06",
      "mov -8(%rbp), %r10; leave; lea -8(%r10), %rsp; ret; .cfi_endproc");
RELAY(without_tables, "push %rbp; mov %rsp, %rbp", "pop %rbp; ret");
/* As in OpenSSL's AES-GCM, whose callees leave rax alone. */
RELAY(frame_in_rax,
      ".cfi_startproc; push %rbx; mov %rsp, %rax; mov %rsp, %rbx; .cfi_def_cfa %rax, 16;"
      ".cfi_offset %rbx, -16; sub $200, %rsp; and $-64, %rsp",
      "mov %rbx, %rsp; pop %rbx; ret; .cfi_endproc");
void traps(void);
__asm__(".pushsection .text; traps: .cfi_startproc; int3; ret; .cfi_endproc; .popsection");

Test(unwind, recovers_a_frame_address_from_a_register_that_a_callee_saved)
{
    frame_in_r12(spoils_r12, save_inside_libc, NULL);
    assert_whole_and_right();
    frame_in_r12(frame_in_r12, spoils_r12, save_inside_libc);
    assert_whole_and_right();
}

Test(unwind, recovers_a_frame_address_from_a_scratch_register)
{
    sigaction(SIGTRAP, &(struct sigaction){.sa_handler = save_in_handler}, NULL);
    frame_in_r12(frame_in_rax, traps, NULL);
    assert_whole_and_right();
}

Test(unwind, follows_expressions_in_realigned_frames)
{
    realigned(frame_on_stack, realigned, save_inside_libc);
    assert_whole_and_right();
}

Test(unwind, passes_through_a_signal_by_the_trampolines_tables)
{
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = save_in_handler}, NULL);
    raise(SIGUSR2);
    assert_whole_and_right();
}

/* The compiler's unwinder stops at code without tables, so the callers come from a direct call. */
static void assert_passes_through(relay *through, size_t gaps)
{
    save_stack();
    size_t direct_callers = saved.caller_count;
    uint64_t entry_point = saved.callers[direct_callers - 1];
    uint64_t own_caller = saved.callers[1];
    through(save_stack, NULL, NULL);
    cr_assert(walk_saved_stack(STACK_DEPTH_LIMIT));
    cr_assert(found.whole && found.depth == direct_callers + 2 + gaps, "%u frames", found.depth);
    cr_assert_lt(found_address(1) - (uint64_t)through, 64);
    cr_assert_eq(found.frames[2] == FRAME_GAP, gaps);
    cr_assert_eq(found_address(3 + gaps), own_caller);
    cr_assert_eq(found_address(found.depth - 1), entry_point);
}

relay uses_rbp_for_data, aligns_by_rbx, saves_sp_in_frame, tail_calls, calls_helper,
    returns_by_jump;
RELAY(uses_rbp_for_data, "push %rbp; push %rbx; sub $24, %rsp; mov $7, %ebp",
      "mov $3, %ecx; 1: dec %ecx; jz 2f; jmp 1b; 2: add $24, %rsp; pop %rbx; pop %rbp; ret");
RELAY(aligns_by_rbx, "push %rbx; mov %rsp, %rbx; sub $900, %rsp; and $-256, %rsp",
      "mov %rbx, %rsp; pop %rbx; ret");
RELAY(saves_sp_in_frame,
      "push %rbp; mov %rsp, %rbp; sub $99, %rsp; and $-64, %rsp; mov %rbp, 8(%rsp); xor %ebp, %ebp",
      "mov 8(%rsp), %rsp; pop %rbp; ret");
RELAY(tail_calls, "push %rax", "pop %rax; lea 1f(%rip), %rcx; jmp *%rcx; ud2; 1: ret");
RELAY(calls_helper, "push %rbx", "call 1f; pop %rbx; ret; 1: call 2f; ret; 2: ret");
/* Neither its start nor its end tells its frame. */
RELAY(returns_by_jump, "xchg %rax, %rcx; enter $0, $0", "enter $0, $0; leave; leave; ret");

Test(unwind, follows_assembly_without_tables_to_its_return)
{
    relay *kinds[] = {without_tables,    uses_rbp_for_data, aligns_by_rbx,
                      saves_sp_in_frame, tail_calls,        calls_helper};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        assert_passes_through(kinds[i], 0);
}

Test(unwind, marks_a_gap_where_it_has_only_the_frame_pointer_to_go_by)
{
    assert_passes_through(returns_by_jump, 1);
}

/* Leaves what earlier calls wrote in its frame, and forgets the frame pointer as a sleep does. */
static void save_under_array(size_t size)
{
    static ucontext_t context;
    char *volatile array = alloca(size);
    (void)array;
    getcontext(&context);
    save_stack();
    registers_from_context(&saved.registers, &context);
    memmove(saved.callers, saved.callers + 1, --saved.caller_count * sizeof *saved.callers);
    forget_all_but_the_stack_pointer();
}

static void save_under_array_from_below(void)
{
    volatile char room[256];
    room[0] = 0;
    save_under_array(room[0] + 16U);
}

Test(unwind, searches_a_frame_whose_size_varies_for_the_call_of_its_function)
{
    save_inside_libc();
    save_under_array(4096);
    assert_whole_and_right();
}

Test(unwind, does_not_take_an_earlier_call_of_the_function_for_its_caller)
{
    save_under_array_from_below();
    save_under_array(4096);
    cr_assert(walk_saved_stack(STACK_DEPTH_LIMIT));
    assert_callers_are_right();
}
#endif
