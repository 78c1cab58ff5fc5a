/* The unwinder on tables that are damaged or cut. They lie against unreadable pages, so a read
 * outside them crashes the test. */
#include <criterion/criterion.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/macros.h"
#include "capture/unwind/elf_module.h"
#include "capture/unwind/unwind.h"
#include "support/random.h"

#define BIAS 0x7f1234560000

enum { ROUNDS = 60, LOOKUPS = 1500 };

static module damaged;
static rule_cache cache;
static uint64_t random_state;

/* Copies `size` bytes of the tables from .eh_frame_hdr on, to just before or after a guard page. */
static uint8_t *copy_tables(const module *intact, size_t size, bool guards_end)
{
    size_t page = (size_t)getpagesize(), room = roundup(size, page);
    uint8_t *memory = mmap(NULL, room + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    cr_assert_eq(mprotect(memory + page, room, PROT_READ | PROT_WRITE), 0);
    uint8_t *copy = memory + page + (guards_end ? room - size : 0);
    memcpy(copy, intact->tables.bytes + (intact->eh_frame_header - intact->tables.start), size);
    damaged = *intact;
    damaged.tables = (memory_range){intact->eh_frame_header, size, copy};
    memset(&cache, 0, sizeof cache);
    return copy;
}

/* Every return address leads back into the damaged module. */
static bool find_damaged_module(void *context, uint64_t address, module *found)
{
    (void)context;
    *found = damaged;
    uint64_t shift = address - damaged.start - address % (damaged.end - damaged.start);
    found->is_loader = true; /* So that a caller without rules ends the walk. */
    found->start = address;
    found->end = address + 1;
    found->bias += shift;
    found->eh_frame_header += shift;
    found->tables.start += shift;
    return true;
}

/* Following made-up code would take most of the time, and has a test of its own. */
static memory_range read_stack_but_no_code(void *context, uint64_t address)
{
    bool is_code = address - damaged.start + 4096 < damaged.end - damaged.start + 8192;
    return is_code ? (memory_range){0} : read_made_up_memory(context, address);
}

/* Returns how many addresses still have rules. */
static size_t look_up_and_walk(void)
{
    static call_stack stack;
    unwinder with = {
        {read_stack_but_no_code, find_damaged_module, NULL, NULL}, &cache, .depth_limit = 20};
    size_t found = 0;
    for (int i = 0; i < LOOKUPS; i++) {
        uint64_t pc = damaged.start + random_below(&random_state, damaged.end - damaged.start);
        uint64_t start, end;
        found += step_read_rule(&damaged, pc, &start, &end).kind != STEP_UNKNOWN;
        register_set registers = made_up_registers(pc);
        if (pc < start || pc >= end || !unwind_stack(&with, &registers, &stack) || !stack.depth ||
            stack.depth > with.depth_limit)
            cr_assert_fail("at offset %#lx", pc - BIAS);
    }
    return found;
}

static size_t size_from_header(const module *in)
{
    return in->tables.start + in->tables.size - in->eh_frame_header;
}

Test(damaged_tables, with_random_bytes_changed_are_read_within_bounds)
{
    module intact = module_from_file(library_path("libc.so.6"), BIAS);
    size_t size = size_from_header(&intact), found = 0;
    for (unsigned round = 0; round < ROUNDS; round++) {
        uint8_t *bytes = copy_tables(&intact, size, round % 2);
        for (size_t changes = size >> (3 + round % 7); changes; changes--)
            bytes[random_below(&random_state, size)] = (uint8_t)random_next(&random_state);
        found += look_up_and_walk();
    }
    /* Some rules were lost and some were not, so the damage was met, at every stage. */
    copy_tables(&intact, size, true);
    cr_assert(found > 0 && found < look_up_and_walk() * ROUNDS * 9 / 10);
}

Test(damaged_tables, with_any_byte_in_the_header_are_read_within_bounds)
{
    module intact = module_from_file(library_path("libm.so.6"), BIAS);
    uint8_t *bytes = copy_tables(&intact, size_from_header(&intact), true);
    for (unsigned at = 0; at < 12; at++)
        for (unsigned change = 0; change < 256; change++) {
            uint64_t start, end, pc = (intact.start + intact.end) / 2;
            bytes[at] ^= change;
            step_read_rule(&damaged, pc, &start, &end);
            bytes[at] ^= change;
            cr_assert(start <= pc && pc < end);
        }
}

Test(damaged_tables, that_are_cut_short_lose_only_what_is_cut)
{
    module intact = module_from_file(library_path("libc.so.6"), BIAS);
    for (size_t size = 1; size < size_from_header(&intact); size += 1 + size / 4) {
        copy_tables(&intact, size, true);
        for (uint64_t pc = intact.start; pc < intact.end; pc += 499) {
            uint64_t start, end;
            step_rule left = step_read_rule(&damaged, pc, &start, &end);
            step_rule right = step_read_rule(&intact, pc, &start, &end);
            if (left.kind != STEP_UNKNOWN && memcmp(&left, &right, sizeof left) != 0)
                cr_assert_fail("cut to %zu bytes, offset %#lx has a wrong rule", size, pc - BIAS);
        }
    }
}
