#include "capture/unwind/dwarf_expression.h"

#include <criterion/criterion.h>

#include "capture/unwind/elf_module.h"

#define FAILS 0xfa11ed
#define CFA 0x1000
#define SP made_up_registers(0).values[7]
#define VALUE_AT(pc, ...) evaluate(pc, (uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__}))
#define VALUE(...) VALUE_AT(0, __VA_ARGS__)

/* Register 3 is unknown. */
static uint64_t evaluate(uint64_t pc, const uint8_t *bytes, size_t size)
{
    register_set registers = made_up_registers(pc);
    registers.known &= ~(1U << 3);
    memory_reader memory = {.space = &(address_space){.read_memory = read_made_up_memory}};
    uint64_t value, cfa = CFA;
    decoder operations = {bytes, bytes + size, false};
    return dwarf_expression_evaluate(operations, &registers, &memory, &cfa, &value) ? value : FAILS;
}

Test(dwarf_expression, a_plt_entry_has_pushed_a_word_from_its_eleventh_byte)
{
    for (uint64_t pc = 0x4000; pc < 0x4020; pc++)
        cr_assert_eq(VALUE_AT(pc, 0x77, 8, 0x92, PROGRAM_COUNTER, 0, 0x3f, 0x1a, 0x3b, 0x2a, 0x33,
                              0x24, 0x22),
                     SP + (pc % 16 < 11 ? 8 : 16));
}

Test(dwarf_expression, loads_and_computes)
{
    cr_assert_eq(VALUE(0x77, 0x78, 0x06, 0x23, 8), made_up_word(SP - 8) + 8); /* *(r7 - 8) + 8 */
    cr_assert_eq(VALUE(0x92, 7, 16), SP + 16);
    cr_assert_eq(VALUE(0x09, 0xf8, 0x22), CFA - 8);
    cr_assert_eq(VALUE(0x0a, 0xf8, 0xff, 0x22), CFA + 0xfff8);
    cr_assert_eq(VALUE(0x38, 0x1c, 0x0d, 0xe0, 0xff, 0xff, 0xff, 0x1a), (CFA - 8) & -32);
    cr_assert_eq(VALUE(0x10, 0x80, 1, 0x11, 0x7e, 0x1e), -256ULL);
    cr_assert_eq(VALUE(0x33, 0x35, 0x16, 0x1c), 2);     /* 5 - 3, after a swap */
    cr_assert_eq(VALUE(0x33, 0x35, 0x14, 0x27), 5 ^ 3); /* over */
    cr_assert_eq(VALUE(0x33, 0x15, 1, 0x21), CFA | 3);  /* pick */
    cr_assert_eq(VALUE(0x33, 0x13, 0x96, 0x34, 0x25), CFA >> 4);
    cr_assert_eq(VALUE(0x31, 0x1f, 0x30, 0x2d), 1); /* -1 < 0 */
    cr_assert_eq(VALUE(0x30, 0x20), UINT64_MAX);
}

Test(dwarf_expression, branches)
{
    /* Counts 5 down to 0, and adds that to the CFA. */
    cr_assert_eq(VALUE(0x35, 0x31, 0x1c, 0x12, 0x28, 0xfa, 0xff, 0x22), CFA);
    cr_assert_eq(VALUE(0x2f, 1, 0, 0x33), CFA);
}

Test(dwarf_expression, fails_on_what_it_cannot_know_or_finish)
{
    cr_assert_eq(VALUE(0x73, 0), FAILS);                /* An unknown register. */
    cr_assert_eq(VALUE(0x77, 1, 0x06), FAILS);          /* An unaligned load. */
    cr_assert_eq(VALUE(0x22), FAILS);                   /* Too few values. */
    cr_assert_eq(VALUE(0x12, 0x2f, 0xfc, 0xff), FAILS); /* Too many. */
    cr_assert_eq(VALUE(0x2f, 0xfd, 0xff), FAILS);       /* A loop. */
    cr_assert_eq(VALUE(0x2f, 0xf0, 0xff), FAILS);       /* A jump out. */
    cr_assert_eq(VALUE(0x0c, 1, 2), FAILS);             /* A cut operand. */
    cr_assert_eq(VALUE(0x30, 0xe0), FAILS);             /* An unknown operation. */
}
