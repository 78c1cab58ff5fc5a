#include "capture/last_access.h"

#include <criterion/criterion.h>
#include <string.h>

#ifdef __x86_64__
enum { RAX, RDX, RCX, RBX, ZERO_FLAG = 1 << 6, CODE_AT = 1024 };
#define ARRAY_AT 0x7f0000001000ULL

static uint8_t memory[4096] __attribute__((aligned(4096)));

static memory_range read_memory(void *context, uint64_t address)
{
    (void)context, (void)address;
    return memory_range_in_place((uint64_t)memory, sizeof memory);
}

/* The sample is between the two pieces of code. Registers are rax, rdx, rcx and rbx. */
#define access_in(before, after, flags, ...)                                                       \
    find(before after, sizeof(before after) - 1, sizeof(before) - 1, flags,                        \
         (register_set){.values = {__VA_ARGS__}})

static sample_access find(const char *code, size_t size, size_t sampled, uint64_t flags,
                          register_set registers)
{
    memset(memory, 0x90, sizeof memory);
    memcpy(memory + CODE_AT, code, size);
    memcpy(memory + 8, &(uint64_t){ARRAY_AT}, 8);
    registers.pc = (uint64_t)memory + CODE_AT + sampled;
    registers.values[REGISTER_SP] = (uint64_t)memory;
    return last_access_find(&(address_space){.read_memory = read_memory}, &registers, flags);
}

#define assert_access(found, expected_kind, expected_address)                                      \
    do {                                                                                           \
        sample_access found_ = (found);                                                            \
        cr_assert_eq(found_.kind, expected_kind, "the kind is %d", found_.kind);                   \
        cr_assert_eq(found_.address, expected_address, "the address is %#lx", found_.address);     \
    } while (0)

Test(last_access, adds_up_base_index_and_displacement)
{
    /* mov 0x10(%rbx,%rdx,8),%rax */
    assert_access(access_in("\x48\x8b\x44\xd3\x10", "", 0, [RBX] = ARRAY_AT, [RDX] = 3),
                  ACCESS_EXACT, ARRAY_AT + 40);
    /* vmovups 0x40(%rbx),%zmm0, whose displacement is for the reader to add */
    assert_access(access_in("\x62\xf1\x7c\x48\x10\x43\x01", "", 0, [RBX] = ARRAY_AT), ACCESS_EXACT,
                  ARRAY_AT);
    /* rep movsb */
    assert_access(access_in("", "\xf3\xa4", 0, [5] = ARRAY_AT), ACCESS_EXACT, ARRAY_AT);
}

Test(last_access, arithmetic_that_looks_like_an_access_gives_no_value)
{
    /* lea (%rbx),%rax; and nopl (%rbx) */
    assert_access(access_in("\x48\x8d\x03", "", 0, [RBX] = ARRAY_AT), ACCESS_NONE, 0);
    assert_access(access_in("\x0f\x1f\x03", "", 0, [RBX] = ARRAY_AT), ACCESS_NONE, 0);
}

Test(last_access, an_overwritten_register_is_worked_out_or_done_without)
{
    /* mov %rbx,%rax; mov 8(%rax),%eax */
    assert_access(access_in("\x48\x89\xd8\x8b\x40\x08", "", 0, [RBX] = ARRAY_AT), ACCESS_EXACT,
                  ARRAY_AT + 8);
    /* mov 8(%rsp),%rax; add %rdx,%rax; mov (%rax),%eax */
    assert_access(access_in("\x48\x8b\x44\x24\x08\x48\x01\xd0\x8b\x00", "", 0, [RDX] = 24),
                  ACCESS_EXACT, ARRAY_AT + 24);
    /* mov (%rbx,%rax,4),%eax */
    assert_access(access_in("\x8b\x04\x83", "", 0, [RAX] = 77, [RBX] = ARRAY_AT), ACCESS_ARRAY,
                  ARRAY_AT);
    /* mov (%rax),%eax */
    assert_access(access_in("\x8b\x00", "", 0, [RAX] = 77), ACCESS_LOST, 0);
}

Test(last_access, a_chase_gives_its_next_node_and_not_its_first)
{
    /* mov %rbx,%rax; 1: mov 8(%rax),%rax; dec %ecx; jne 1b */
    assert_access(access_in("\x48\x89\xd8\x48\x8b\x40\x08", "\xff\xc9\x75\xf8",
                            0, [RAX] = ARRAY_AT, [RBX] = 1ULL << 40),
                  ACCESS_NEXT, ARRAY_AT + 8);
}

Test(last_access, the_flags_tell_which_way_a_branch_target_was_reached)
{
    /* mov (%rbx),%ecx; 1: add $8,%rdx; cmp %rax,(%rdx); jne 1b */
    for (uint64_t flags = 0; flags <= ZERO_FLAG; flags += ZERO_FLAG)
        assert_access(access_in("\x8b\x0b", "\x48\x83\xc2\x08\x48\x39\x02\x75\xf7",
                                flags, [RDX] = ARRAY_AT, [RBX] = 2 * ARRAY_AT),
                      ACCESS_EXACT, flags ? 2 * ARRAY_AT : ARRAY_AT);
    /* je 1f; mov (%rbx),%ecx; 1: */
    assert_access(access_in("\x74\x02\x8b\x0b", "", ZERO_FLAG, [RBX] = ARRAY_AT), ACCESS_NONE, 0);
    assert_access(access_in("\x74\x02\x8b\x0b", "", 0, [RBX] = ARRAY_AT), ACCESS_EXACT, ARRAY_AT);
}
#endif
