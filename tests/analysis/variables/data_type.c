#include "analysis/variables/data_type.h"

#include "analysis/variables/statics.h"
#include "symbols/subject.h"

#define DECLARATIONS                                                                               \
    "struct cell { char tag; double mass; short few[3]; };"                                        \
    "struct row { int id; struct cell cells[2][3]; union { int i; struct cell c; } either; };"     \
    "struct { struct row rows[4]; long total; struct cell last[5]; } nested[3];"                   \
    "struct __attribute__((packed)) { char c; long l; } packed;"                                   \
    "struct { int count; struct cell cells[]; } flexible = {1, {{1}, {2}, {3}}};"

static catalog all;
static module_data *module;

static void build(void)
{
    run_ok("echo '" DECLARATIONS "' | gcc -g -shared -xc - -o app");
    module = module_data_create(&all, subject_module("app", SYMBOLS_LINES));
}

static void release(void)
{
    module_data_free(module);
    catalog_free(&all);
}

TestSuite(variables_data_type, .init = build, .fini = release);

static const variables_variable *global(const char *name)
{
    return statics_find(module, SCOPE_GLOBAL, subject_address("app", name)).variable;
}

static const char *spelled(const data_type *type, uint64_t offset, data_spelling how)
{
    char buffer[256];
    text out = TEXT_IN(buffer);
    data_type_spell(type, offset, how, &out);
    return arena_copy(&all.memory, buffer, out.length);
}

Test(variables_data_type, elements_are_where_the_compiler_puts_them)
{
    static const char *const paths[] = {"[0].rows[1].id", "[2].rows[3].cells[1][2].few[2]",
                                        "[1].total", "[1].rows[2].either.c.mass",
                                        "[2].last[4].tag"};
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
        const char *offset =
            run_ok("echo '" DECLARATIONS
                   "long at = __builtin_offsetof(struct { typeof(nested) n; }, n%s);' |"
                   "gcc -S -xc - -o - | grep -A1 '^at:' | tail -1 | cut -f3",
                   paths[i])
                .out;
        cr_assert_str_eq(spelled(global("nested")->type, strtoull(offset, NULL, 10), SPELL_ELEMENT),
                         paths[i]);
    }
    cr_assert_str_eq(spelled(global("flexible")->type, 8 + 2 * 24 + 8, SPELL_ELEMENT),
                     ".cells[2].mass");
    cr_assert_eq(global("packed")->type->members[1].alignment, 1);
}

/* What the loop over a batch relies on, to skip the lookup. */
Test(variables_data_type, a_leafs_pattern_holds_only_offsets_of_its_field)
{
    const variables_variable *samples[] = {global("nested"), global("flexible")};
    for (size_t i = 0; i < 2; i++) {
        const data_type *type = samples[i]->type;
        uint64_t size = samples[i]->size, repeats = 0;
        const char **names = arena_allocate(&all.memory, size, sizeof *names);
        for (uint64_t offset = 0; offset < size; offset++)
            names[offset] = spelled(type, offset, SPELL_FIELD);
        for (uint64_t offset = 0; offset < size; offset++) {
            data_leaf leaf = data_type_leaf(type, offset);
            for (uint64_t other = 0; other < size; other++) {
                bool matches = other >= leaf.low && other < leaf.high &&
                               (other - leaf.low) % leaf.period - leaf.phase < leaf.width;
                if (matches ? strcmp(names[offset], names[other]) : other == offset)
                    cr_assert_fail("%s at %d, and %s at %d", names[offset], (int)offset,
                                   names[other], (int)other);
                repeats += matches && other >= offset + 24;
            }
        }
        cr_assert_gt(repeats, size);
    }
}
