/* The interpreter of call frame information, against readelf's, over whole libraries. */
#include "capture/unwind/cfi.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/macros.h"
#include "capture/unwind/elf_module.h"
#include "support/command.h"

#define BIAS 0x7f1234560000
#define ARM_LIBRARIES "/usr/aarch64-linux-gnu/lib/"

enum { MAX_WORDS = 128 };

typedef struct {
    size_t count;
    char *at[MAX_WORDS];
} words;

/* readelf prints a rule "in register" as "r5 (rdi)". The second half is dropped. */
static words split(char *line)
{
    words found = {0};
    for (char *rest, *word = strtok_r(line, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
        if (*word != '(' && found.count < MAX_WORDS)
            found.at[found.count++] = word;
    return found;
}

/* CFI_COLUMNS for a vector register. */
static unsigned column_named(const char *name, size_t length, const cfi_row *row)
{
    static const char *const x86[] = {"rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp"};
    for (unsigned i = 0; i < COUNT_OF(x86); i++)
        if (length == 3 && strncmp(name, x86[i], length) == 0)
            return i;
    if (length == 2 && strncmp(name, "ra", length) == 0)
        return row->return_column;
    if (length == 2 && strncmp(name, "sp", length) == 0)
        return 31;
    bool is_numbered = (*name == 'r' || *name == 'x') && name[1] >= '0' && name[1] <= '9';
    return is_numbered ? (unsigned)strtoul(name + 1, NULL, 10) : CFI_COLUMNS;
}

static bool cfa_agrees(const cfi_row *row, const char *text)
{
    if (strcmp(text, "exp") == 0)
        return row->rules.cfa.kind == CFI_IS_EXPRESSION;
    size_t length = strcspn(text, "+-");
    return row->rules.cfa.kind == CFI_IN_REGISTER &&
           row->rules.cfa.operand == (int)column_named(text, length, row) &&
           row->rules.cfa_offset == strtol(text + length, NULL, 10);
}

/* readelf's "u" stands both for an undefined register and for one with no rule yet. */
static bool rule_agrees(cfi_rule rule, const char *text)
{
    static const char *const formats[] = {[CFI_SAME] = "s",
                                          [CFI_UNDEFINED] = "u",
                                          [CFI_AT_OFFSET] = "c%+d",
                                          [CFI_IS_OFFSET] = "v%+d",
                                          [CFI_IN_REGISTER] = "r%d",
                                          [CFI_AT_EXPRESSION] = "exp",
                                          [CFI_IS_EXPRESSION] = "vexp"};
    char own[32];
    snprintf(own, sizeof own, formats[rule.kind], rule.operand);
    return strcmp(own, text) == 0 || (rule.kind == CFI_SAME && strcmp(text, "u") == 0);
}

/* `names` and `values` are readelf's heading and row: the location, the CFA, and registers. */
static bool row_agrees(const cfi_row *row, const words *names, const words *values)
{
    bool agrees = values->count == names->count && cfa_agrees(row, values->at[1]);
    uint64_t listed = 0;
    for (size_t i = 2; agrees && i < names->count; i++) {
        unsigned column = column_named(names->at[i], strlen(names->at[i]), row);
        listed |= 1ULL << MIN(column, CFI_COLUMNS);
        agrees = column >= CFI_COLUMNS || rule_agrees(row->rules.columns[column], values->at[i]);
    }
    for (unsigned column = 0; column < CFI_COLUMNS; column++)
        agrees &= listed >> column & 1 || row->rules.columns[column].kind == CFI_SAME;
    return agrees;
}

typedef struct {
    module in;
    words names, row; /* The row waits here until its end is known. */
    uint64_t entry_end;
    size_t row_count;
} comparison;

static void end_row(comparison *state, uint64_t end)
{
    uint64_t start = state->row.count ? strtoull(state->row.at[0], NULL, 16) : end;
    const uint64_t addresses[] = {start, end - 1};
    for (size_t i = 0; start < end && i < COUNT_OF(addresses); i++) {
        cfi_row row;
        if (!cfi_find_row(&state->in, BIAS + addresses[i], &row) || row.start != BIAS + start ||
            row.end != BIAS + end || !row_agrees(&row, &state->names, &state->row))
            cr_assert_fail("the row at %#" PRIx64 " differs from readelf's", addresses[i]);
    }
    state->row_count += start < end;
    state->row.count = 0;
}

static void compare_line(comparison *state, char *line)
{
    const char *range = strstr(line, " FDE ") ? strstr(line, "..") : NULL;
    words found = split(line);
    if (!found.count) {
        end_row(state, state->entry_end);
        state->entry_end = 0;
    } else if (range) {
        state->entry_end = strtoull(range + 2, NULL, 16);
    } else if (strcmp(found.at[0], "LOC") == 0) {
        state->names = found;
    } else if (state->entry_end) {
        end_row(state, MIN(strtoull(found.at[0], NULL, 16), state->entry_end));
        state->row = found;
    }
}

static void assert_agrees_with_readelf(const char *path, size_t least_rows)
{
    comparison state = {.in = module_from_file(path, BIAS)};
    char *rest = (char *)run_ok("readelf --debug-dump=frames-interp,no-follow-links %s", path).out;
    while (rest)
        compare_line(&state, strsep(&rest, "\n"));
    cr_assert_geq(state.row_count, least_rows, "only %zu rows in %s", state.row_count, path);
}

Test(cfi, agrees_with_readelf_on_the_system_libraries)
{
    assert_agrees_with_readelf(library_path("libc.so.6"), 10000);
    assert_agrees_with_readelf(library_path("libm.so.6"), 1000);
    assert_agrees_with_readelf(library_path("libstdc++.so.6"), 10000);
}

Test(cfi, agrees_with_readelf_on_openssls_assembly)
{
    outcome found = run("ls /usr/lib/*/libcrypto.so.3");
    if (found.status)
        cr_skip_test("OpenSSL 3 is not installed");
    assert_agrees_with_readelf(library_path("libcrypto.so.3"), 10000);
}

Test(cfi, agrees_with_readelf_on_arm_libraries)
{
    if (access(ARM_LIBRARIES "libc.so.6", R_OK))
        cr_skip_test("libc6-arm64-cross is not installed");
    assert_agrees_with_readelf(ARM_LIBRARIES "libc.so.6", 10000);
}

Test(cfi, reads_arm_code_that_signs_its_return_addresses)
{
    require_program("aarch64-linux-gnu-gcc");
    run_ok("aarch64-linux-gnu-gcc -O2 -shared -fPIC -I$SOURCE/src $SOURCE/src/format/section_tree.c"
           " -mbranch-protection=pac-ret+b-key -o signed.so &&"
           "readelf --debug-dump=frames signed.so | grep -c 'negate_ra_state\\|window_save'");
    assert_agrees_with_readelf("signed.so", 50);
}

/* Compilers seldom write these. The escapes are def_cfa_sf, def_cfa_offset_sf, GNU_args_size,
 * val_expression, GNU_negative_offset_extended and offset_extended. */
Test(cfi, agrees_with_readelf_on_rare_instructions)
{
    run_ok("echo '.cfi_startproc; .skip 4; .cfi_val_offset 3, -16; .cfi_val_offset 12, 24;"
           ".skip 400; .cfi_register 13, 14; .cfi_remember_state; .cfi_offset 15, 32;"
           ".skip 400000; .cfi_remember_state; .cfi_escape 0x12, 6, 0x7c; .cfi_undefined 3;"
           ".skip 4; .cfi_escape 0x13, 0x7a, 0x2e, 16, 0x16, 12, 1, 0x30; .cfi_same_value 13;"
           ".skip 4; .cfi_restore_state; .cfi_escape 0x2f, 14, 2, 0x05, 3, 4; .cfi_offset 70, -8;"
           ".skip 4; .cfi_restore_state; .cfi_restore 70; .cfi_escape 0x06, 3;"
           ".skip 4; .cfi_endproc' | cc -shared -nostdlib -x assembler - -o rare.so");
    assert_agrees_with_readelf("rare.so", 7);
}

Test(cfi, code_between_functions_has_no_row)
{
    run_ok("echo '.skip 16; .cfi_startproc; .skip 32; .cfi_endproc; .globl gap; gap: .skip 48;"
           ".cfi_startproc; .skip 8; .cfi_endproc; .skip 8' |"
           "cc -shared -nostdlib -x assembler - -o gap.so");
    uint64_t gap = BIAS + strtoull(run_ok("nm gap.so | grep gap").out, NULL, 16);
    module in = module_from_file("gap.so", BIAS);
    cfi_row row;
    cr_assert(!cfi_find_row(&in, gap + 20, &row) && row.start == gap && row.end == gap + 48);
    cr_assert(!cfi_find_row(&in, gap - 33, &row) && row.end == gap - 32);
    cr_assert(!cfi_find_row(&in, gap + 56, &row) && row.start == gap + 56);
    cr_assert(cfi_find_row(&in, gap - 1, &row) && row.start == gap - 32 && row.end == gap);
}
