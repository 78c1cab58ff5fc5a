/* Binaries that change after they were recorded, and the names that a recording keeps. */
#include <stdlib.h>

#include "subject.h"

/* Saves the names of all of ./app, and gives its module. */
static symbols_module *save_all(const symbols_binary *app)
{
    symbols *all = OPEN(.detail = SYMBOLS_TABLES);
    symbols_module *module = symbols_add_binary(all, app);
    for (char *at = (char *)subject_instructions("app"); at[1];)
        symbols_find(module, strtoull(at, &at, 16));
    failure why;
    cr_assert(symbols_save_names(all, ".", &why), "%s", why.text);
    return module;
}

static symbols *load(void)
{
    symbols *all = OPEN(.detail = SYMBOLS_LINES);
    symbols_load_names(all, ".");
    return all;
}

static void assert_outlives(const char *build, const char *change, const char *warning)
{
    run_ok("%s", build);
    const symbols_binary *app = subject_describe("app");
    symbols_module *before = save_all(app);
    char *at = (char *)subject_instructions("app");
    run_ok("%s", change);

    symbols *all = load();
    symbols_module *after = symbols_add_binary(all, app);
    while (at[1]) {
        uint64_t address = strtoull(at, &at, 16);
        const symbols_location *old = symbols_find(before, address),
                               *new = symbols_find(after, address);
        assert_named(after, address, old->frames[0].function->name);
        cr_assert_eq(new->frames[0].function->index, old->frames[0].function->index);
        cr_assert(new->start == old->start &&new->size == old->size &&new->frame_count == 1);
    }
    assert_contains(subject_notes(all), warning);
    assert_contains(subject_notes(all), "using the saved names");
}

#define WITH_ID "gcc -O2 -g -Wl,--build-id " C_SAMPLE " -o app"
#define WITHOUT_ID "gcc -O2 -g -Wl,--build-id=none " C_SAMPLE " -o app"

static const symbols_binary *build_app(uint64_t *twin)
{
    run_ok(WITH_ID);
    *twin = subject_address("app", "twin");
    return subject_describe("app");
}

Test(symbols_saved_names, outlive_a_rebuild)
{
    assert_outlives(WITH_ID, WITH_ID " -Dtwin=nwit", "has changed");
}

Test(symbols_saved_names, outlive_a_rebuild_of_the_same_size_with_no_build_id)
{
    assert_outlives(WITHOUT_ID, "sed -i s/twin/nwit/g app", "has changed");
}

Test(symbols_saved_names, keep_the_bounds_of_a_stripped_binary_that_is_deleted)
{
    assert_outlives(WITH_ID " -s", "rm app", "No such file");
}

Test(symbols_saved_names, yield_to_the_binary_and_fill_in_once_it_is_stripped)
{
    uint64_t twin;
    const symbols_binary *app = build_app(&twin);
    save_all(app);
    cr_assert_gt(symbols_find(symbols_add_binary(load(), app), twin)->frame_count, 1);
    run_ok("strip app");
    assert_named(symbols_add_binary(load(), app), twin, "twin");
}

Test(symbols_saved_names, survive_a_second_saving_in_a_private_file)
{
    uint64_t twin;
    const symbols_binary *app = build_app(&twin);
    save_all(app);
    run_ok("rm app instructions");
    failure why;
    cr_assert(symbols_save_names(load(), ".", &why));
    assert_named(symbols_add_binary(load(), app), twin, "twin");
    cr_assert_str_eq(run_ok("stat -c '%%n %%a' *").out, "names 600\n");
}

Test(symbols_saved_names, without_them_a_rebuilt_binary_gives_a_warning_and_no_names)
{
    uint64_t twin;
    const symbols_binary *app = build_app(&twin);
    run_ok(WITH_ID " -Dtwin=nwit");
    symbols *all = load();
    assert_contains(subject_function(symbols_add_binary(all, app), twin)->name, "app+0x");
    assert_contains(subject_notes(all),
                    "has changed since it was recorded, so its functions have no");
}

Test(symbols_saved_names, a_damaged_or_newer_file_gives_a_warning_and_no_names)
{
    uint64_t twin;
    const symbols_binary *app = build_app(&twin);
    save_all(app);
    run_ok("rm app && mv names good");
    const char *cases[][2] = {
        {": > names", "is damaged"},
        {"head -c -1 good > names", "is damaged"},
        {"sed s/twin/nwit/ good > names", "is damaged"},
        {"sed 's/SECTNAME\\x01/SECTNAME\\x02/' good > names", "newer sect (format 2;"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        run_ok("%s", cases[i][0]);
        symbols *all = load();
        assert_contains(subject_notes(all), cases[i][1]);
        assert_contains(subject_function(symbols_add_binary(all, app), twin)->name, "app+0x");
    }
}

Test(symbols_saved_names, failing_to_save_names_the_file)
{
    enter_scratch();
    failure why;
    cr_assert_not(symbols_save_names(OPEN(0), "nowhere", &why));
    assert_contains(why.text, "cannot write nowhere/names: No such file");
}
