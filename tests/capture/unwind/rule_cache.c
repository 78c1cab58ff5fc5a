#include "capture/unwind/rule_cache.h"

#include <criterion/criterion.h>
#include <pthread.h>
#include <string.h>

#include "base/macros.h"
#include "capture/unwind/elf_module.h"
#include "support/random.h"

#define BIAS 0x7f1234560000

static rule_cache cache;

/* Whole rows are checked against readelf, so this checks what they are reduced to. */
Test(rule_cache, a_rule_steps_as_its_row_does_all_over_libc)
{
    module in = module_from_file(library_path("libc.so.6"), BIAS);
    memory_reader memory = {.space = &(address_space){.read_memory = read_made_up_memory}};
    size_t simple = 0, by_row = 0, wrong = 0;
    for (uint64_t pc = in.start; pc < in.end; pc += 5) {
        step_rule rule = rule_cache_find(&cache, &in, pc);
        stack_cursor quick = {made_up_registers(pc), true}, full = quick;
        by_row += rule.kind == STEP_IN_FULL;
        if (rule.kind != STEP_SIMPLE)
            continue;
        simple++;
        wrong += !step_by_rule(&quick, rule, &memory) || !step_by_row(&full, &in, &memory) ||
                 quick.registers.pc != full.registers.pc ||
                 quick.registers.values[REGISTER_SP] != full.registers.values[REGISTER_SP] ||
                 quick.registers.values[REGISTER_FP] != full.registers.values[REGISTER_FP];
    }
    cr_assert_eq(wrong, 0, "%zu of %zu", wrong, simple);
    cr_assert_gt(simple, 100000);
    cr_assert_lt(by_row, simple / 100);
}

Test(rule_cache, a_rule_is_read_once_wherever_its_module_is_loaded)
{
    module first = module_from_file(library_path("libc.so.6"), BIAS);
    module moved = module_from_file(library_path("libc.so.6"), 2 * BIAS / 3 & -4096ULL);
    moved.tables.size = 0;
    size_t with_tables = 0;
    for (uint64_t offset = 0; offset < first.end - BIAS; offset += 1001) {
        step_rule read = rule_cache_find(&cache, &first, BIAS + offset);
        step_rule cached = rule_cache_find(&cache, &moved, moved.bias + offset);
        cr_assert_arr_eq(&read, &cached, sizeof read);
        with_tables += read.kind != STEP_UNKNOWN;
    }
    cr_assert_gt(with_tables, 500);
}

static module libc;

/* Under many ids a little code overfills the cache, so the threads keep evicting each other. */
static void *count_wrong_rules(void *seed)
{
    uint64_t random = (uint64_t)seed, wrong = 0, start, end;
    module in = libc;
    for (int i = 0; i < 200000; i++) {
        in.id = 1 + (uint32_t)random_below(&random, 200);
        uint64_t address = (in.start + in.end) / 2 + random_below(&random, 20000);
        step_rule cached = rule_cache_find(&cache, &in, address);
        step_rule read = step_read_rule(&in, address, &start, &end);
        wrong += memcmp(&cached, &read, sizeof read) != 0;
    }
    return (void *)wrong;
}

Test(rule_cache, threads_that_write_at_once_get_right_rules)
{
    libc = module_from_file(library_path("libc.so.6"), BIAS);
    pthread_t threads[4];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        cr_assert_eq(pthread_create(&threads[i], NULL, count_wrong_rules, (void *)i), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        void *wrong;
        pthread_join(threads[i], &wrong);
        cr_assert_null(wrong);
    }
}

/* What a reader sees between a writer's two stores. */
Test(rule_cache, an_entry_with_another_rules_half_is_ignored)
{
    module in = module_from_file(library_path("libc.so.6"), BIAS);
    uint64_t address = (in.start + in.end) / 2;
    for (unsigned bit = 0; bit < 64; bit++) {
        memset(&cache, 0, sizeof cache);
        step_rule right = rule_cache_find(&cache, &in, address);
        for (size_t set = 0; set < RULE_CACHE_SETS; set++)
            cache.sets[set][0].rule ^= 1ULL << bit;
        step_rule found = rule_cache_find(&cache, &in, address);
        cr_assert_arr_eq(&found, &right, sizeof right);
    }
}
