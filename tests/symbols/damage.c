/* Damaged binaries, which must give a name for every address all the same. */
#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"
#include "subject.h"

enum { ROUNDS = 400, BYTES_A_ROUND = 12, MAX_FILE_BYTES = 1 << 17 };

static void write_file(const char *path, const uint8_t *bytes, size_t size)
{
    FILE *file = fopen(path, "w");
    cr_assert(file && fwrite(bytes, 1, size, file) == size && !fclose(file));
}

/* Looks up each address, and fails if one gets no name. */
static bool gives_a_warning(const symbols_binary *app, const char *addresses)
{
    failure why;
    symbols *all = symbols_open(&(symbols_options){.detail = SYMBOLS_LINES}, &why);
    symbols_module *module = symbols_add_binary(all, app);
    for (char *at = (char *)addresses; at[1];) {
        const symbols_location *location = symbols_find(module, strtoull(at, &at, 16));
        if (!location->frame_count || !*location->frames[0].function->name)
            cr_assert_fail("a frame has no name");
    }
    bool warned = strstr(subject_notes(all), "warning: ");
    symbols_close(all);
    return warned;
}

/* Changes bytes at random, with a fixed seed, in the file `victim` that `build` makes. */
static void assert_survives(const char *build, const char *victim)
{
    run_ok("%s", build);
    const symbols_binary *app = subject_describe("app");
    const char *addresses =
        run_ok("objdump -d app | sed -nE 's/^ *([0-9a-f]+):\t.*/\\1/p' | sed -n '1~5p'").out;
    static uint8_t whole[MAX_FILE_BYTES], damaged[MAX_FILE_BYTES];
    FILE *file = fopen(victim, "r");
    cr_assert(file);
    size_t size = fread(whole, 1, sizeof whole, file);
    cr_assert(!fclose(file) && size && size < sizeof whole);

    int warnings = 0;
    for (uint64_t round = 0; round < ROUNDS; round++) {
        memcpy(damaged, whole, size);
        for (uint64_t i = 1; i <= BYTES_A_ROUND; i++) {
            uint64_t random = hash_mix(round << 8 | i);
            damaged[random % size] = random >> 56;
        }
        write_file(victim, damaged, size);
        warnings += gives_a_warning(app, addresses);
    }
    cr_assert_gt(warnings, 0);
}

#define SMALL                                                                                      \
    "-O2 -g -Wl,--build-id,-z,noseparate-code,-z,max-page-size=4096,--gc-sections "                \
    "-ffunction-sections" ANYWHERE C_SAMPLE " -o app"

TestSuite(symbols_damage, .timeout = 120);

Test(symbols_damage, random_bytes_in_gcc_output_do_not_crash)
{
    assert_survives("gcc " SMALL, "app");
}

Test(symbols_damage, random_bytes_in_compressed_dwarf_4_do_not_crash)
{
    assert_survives("gcc -gdwarf-4 -gz " SMALL, "app");
}

Test(symbols_damage, random_bytes_in_clang_output_do_not_crash)
{
    require_program("clang");
    assert_survives("clang " SMALL, "app");
}

Test(symbols_damage, random_bytes_in_a_package_do_not_crash)
{
    require_program("llvm-dwp");
    assert_survives("clang -gsplit-dwarf " SMALL " && llvm-dwp *.dwo -o app.dwp && rm *.dwo",
                    "app.dwp");
}

Test(symbols_damage, a_file_in_a_directory_that_is_not_listed_gives_a_warning)
{
    /* The last byte of gcc's header is the last file's directory. 2 is the first that is wrong. */
    run_ok("mkdir sub && echo 'int main(void) { return 0; }' > sub/app.c && gcc -gdwarf-5 "
           "sub/app.c -o app"
           " && objcopy --dump-section .debug_line=lines app copy");
    const symbols_binary *app = subject_describe("app");
    const char *addresses = subject_instructions("app");
    cr_assert_not(gives_a_warning(app, addresses));
    run_ok(
        "printf '\\2' | dd of=lines bs=1 conv=notrunc seek=$((11 + $(od -An -tu4 -j8 -N4 lines)))"
        " && objcopy --update-section .debug_line=lines app");
    cr_assert(gives_a_warning(app, addresses));
}

Test(symbols_damage, a_binary_that_is_cut_short_gives_a_warning)
{
    run_ok("gcc " SMALL " && cp app whole");
    const symbols_binary *app = subject_describe("app");
    const char *addresses = subject_instructions("app");
    cr_assert_not(gives_a_warning(app, addresses));
    for (uint64_t size = 0; size < app->size; size += app->size / 8) {
        run_ok("head -c %lu whole > app", size);
        cr_assert(gives_a_warning(app, addresses), "none at %lu bytes", size);
    }
}
