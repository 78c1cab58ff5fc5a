/* Inlined functions, lines and the identity of functions, from DWARF made in many ways. */
#include <stdlib.h>

#include "subject.h"

static void assert_app_agrees(const char *reference, const char *oracle)
{
    symbols *all = OPEN(.detail = SYMBOLS_LINES);
    subject_assert_agrees(symbols_add_binary(all, subject_describe("app")), reference, oracle);
    assert_no_notes(all);
}

/* binutils is the oracle wherever it can read the DWARF. */
#define BINUTILS "addr2line"
#define LLVM "llvm-addr2line"
#define AGREES(name, oracle, needs, build)                                                         \
    Test(symbols_debug_info, agrees_with_addr2line_##name)                                         \
    {                                                                                              \
        require_program(needs);                                                                    \
        run_ok("%s", build);                                                                       \
        assert_app_agrees("app", oracle);                                                          \
    }
#define GCC(flags) "gcc -O2 -g " flags " " C_SAMPLE " -o app"
#define CLANG(flags) "clang -O2 -g " flags " " C_SAMPLE " -o app"
#define RUSTC(flags)                                                                               \
    "rustc -O -g --crate-type=lib --emit=obj " flags " " SAMPLES "/rust/lib.rs -o lib.o && "       \
    "gcc -shared -nostdlib lib.o -o app"

AGREES(gcc, BINUTILS, "gcc", GCC(""))
AGREES(gcc_unoptimised, BINUTILS, "gcc", GCC("-O0"))
AGREES(gcc_dwarf_4_no_pie, BINUTILS, "gcc", GCC("-gdwarf-4 -fno-pie -no-pie"))
AGREES(gcc_dwarf_3, BINUTILS, "gcc", GCC("-gdwarf-3"))
AGREES(gcc_dwarf_64, LLVM, "gcc", GCC("-gdwarf64"))
AGREES(gcc_minimal_dwarf, BINUTILS, "gcc", GCC("-g1"))
AGREES(gcc_gold, BINUTILS, "ld.gold", GCC("-fuse-ld=gold"))
AGREES(gcc_lto, LLVM, "gcc", GCC("-flto"))
AGREES(gcc_zlib, BINUTILS, "gcc", GCC("-gz=zlib"))
AGREES(gcc_old_zlib, BINUTILS, "gcc", GCC("-gz=zlib-gnu -gdwarf-4"))
AGREES(gcc_zstd, BINUTILS, "gcc", GCC("-Wl,--compress-debug-sections=zstd"))
AGREES(gcc_split_5, LLVM, "gcc", GCC("-gsplit-dwarf"))
AGREES(gcc_split_4, LLVM, "gcc", GCC("-gsplit-dwarf -gdwarf-4"))
AGREES(clang, LLVM, "clang", CLANG(""))
AGREES(clang_dwarf_4, LLVM, "clang", CLANG("-gdwarf-4"))
AGREES(clang_line_tables_only, LLVM, "clang", CLANG("-gline-tables-only"))
AGREES(clang_lld, LLVM, "ld.lld", CLANG("-ffunction-sections -Wl,--gc-sections -fuse-ld=lld"))
AGREES(clang_lto, LLVM, "ld.lld", CLANG("-flto -fuse-ld=lld"))
AGREES(clang_split_5, LLVM, "clang", CLANG("-gsplit-dwarf -ffunction-sections"))
AGREES(gcc_with_clang, LLVM, "clang",
       "clang -O2 -g -c " SAMPLES "/c/other.c && gcc -O2 -g " SAMPLES "/c/main.c other.o -o app")
AGREES(gcc_package_4, LLVM, "dwp", GCC("-gsplit-dwarf -gdwarf-4") " && dwp -e app && rm *.dwo")
AGREES(clang_package_5, LLVM, "llvm-dwp",
       CLANG("-gsplit-dwarf") " && llvm-dwp -e app -o app.dwp && rm *.dwo")
AGREES(gcc_cxx, LLVM, "g++", "g++ -O2 -g " SAMPLES "/cxx/main.cc -o app")
AGREES(clang_cxx, LLVM, "clang++", "clang++ -O2 -g " SAMPLES "/cxx/main.cc -o app")
AGREES(fortran, BINUTILS, "gfortran",
       "sed '/^program/,$d' " SAMPLES "/fortran/main.f90 > module.f90 &&"
       "gfortran -O2 -g -shared -fPIC -fno-semantic-interposition module.f90 -o app")
AGREES(rust, LLVM, "rustc", RUSTC(""))
AGREES(rust_v0, LLVM, "rustc", RUSTC("-C symbol-mangling-version=v0"))

static void assert_dwz_changes_nothing(const char *flags)
{
    require_program("dwz");
    run_ok(GCC("%s") " && cp app whole && cp app second && dwz -m common app second &&"
                     "readelf -S app | grep gnu_debugalt",
           flags);
    assert_app_agrees("whole", BINUTILS);
}

Test(symbols_debug_info, reads_what_dwz_moved_out_of_dwarf_5)
{
    assert_dwz_changes_nothing("-gdwarf-5");
}

Test(symbols_debug_info, reads_what_dwz_moved_out_of_dwarf_4)
{
    assert_dwz_changes_nothing("-gdwarf-4");
}

Test(symbols_debug_info, a_missing_dwz_file_is_named_and_symbols_stand_in)
{
    require_program("dwz");
    run_ok(GCC("") " && cp app second && dwz -m common app second && rm common");
    symbols *all = OPEN(.detail = SYMBOLS_LINES);
    assert_named(symbols_add_binary(all, subject_describe("app")),
                 subject_address("app", "other_entry"), "other_entry");
    assert_contains(subject_notes(all), "/common, which is missing");
}

Test(symbols_debug_info, a_split_file_of_another_build_is_not_used)
{
    run_ok(GCC("-gsplit-dwarf") " && mv app first && " GCC("-gsplit-dwarf -Dmix=blend"));
    symbols *all = OPEN(.detail = SYMBOLS_LINES);
    symbols_module *module = symbols_add_binary(all, subject_describe("first"));
    const symbols_location *twin = symbols_find(module, subject_address("first", "twin"));
    cr_assert_eq(twin->frame_count, 1);
    cr_assert_str_eq(twin->frames[0].function->name, "twin");
    cr_assert_gt(twin->frames[0].line, 0);
    assert_contains(subject_notes(all), ".dwo, which is missing or of another build");
}

/* How many different functions of this name the program's instructions belong to. */
static int count_functions(symbols_detail detail, const char *name)
{
    symbols_module *module = subject_module("app", detail);
    uint64_t seen = 0;
    for (char *at = (char *)subject_instructions("app"); at[1];) {
        const symbols_location *location = symbols_find(module, strtoull(at, &at, 16));
        for (uint32_t i = 0; i < location->frame_count; i++) {
            const symbols_function *function = location->frames[i].function;
            cr_assert_lt(function->index, 64);
            seen |= (uint64_t)!strcmp(function->name, name) << function->index;
        }
    }
    return __builtin_popcountll(seen);
}

Test(symbols_debug_info, copies_of_a_function_are_one_and_static_namesakes_are_two)
{
    for (int lto = 0; lto < 2; lto++) {
        run_ok(GCC("%s"), lto ? "-flto" : "");
        subject_address("app", "with_cold_part\\.cold");
        for (symbols_detail detail = SYMBOLS_TABLES; detail <= SYMBOLS_LINES; detail++) {
            cr_assert_eq(count_functions(detail, "twin"), 2);
            cr_assert_eq(count_functions(detail, "with_cold_part"), 1);
            cr_assert_eq(count_functions(detail, "both_ways"), 1);
            cr_assert_eq(count_functions(detail, "mix"), detail != SYMBOLS_TABLES);
        }
    }
}

Test(symbols_debug_info, overloads_and_lambdas_stay_apart)
{
    run_ok("g++ -O2 -g " SAMPLES "/cxx/main.cc -o app");
    const char *names[] = {"shapes::measure(int)", "shapes::measure(double)",
                           "(anonymous namespace)::hidden(int)",
                           "main::{lambda(int)#1}::operator()(int) const",
                           "main::{lambda(int)#2}::operator()(int) const"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        cr_assert_eq(count_functions(SYMBOLS_TABLES, names[i]), 1, "%s", names[i]);
        cr_assert_eq(count_functions(SYMBOLS_INLINES, names[i]), 1, "%s", names[i]);
    }
}

Test(symbols_debug_info, discarded_code_names_nothing)
{
    run_ok(GCC("-ffunction-sections -Wl,--gc-sections") " && ! nm app | grep never_called");
    cr_assert_eq(count_functions(SYMBOLS_LINES, "never_called"), 0);
    const symbols_location *start =
        symbols_find(subject_module("app", SYMBOLS_LINES), subject_address("app", "_start"));
    cr_assert_null(start->frames[0].file);
}

Test(symbols_debug_info, a_fortran_program_has_the_name_that_its_author_gave)
{
    require_program("gfortran");
    run_ok("gfortran -g " SAMPLES "/fortran/main.f90 -o app");
    assert_named(subject_module("app", SYMBOLS_INLINES), subject_address("app", "MAIN__"),
                 "simulate");
}

Test(symbols_debug_info, source_maps_replace_whole_directories)
{
    run_ok(GCC("-fdebug-prefix-map=" SAMPLES "=/build/app"));
    const char *maps[] = {"/build/ap=/wrong", "/build/app/=/home/me/", "/build=/later"};
    symbols *all = OPEN(.detail = SYMBOLS_LINES, .source_maps = maps, .source_map_count = 3);
    const symbols_location *found = symbols_find(symbols_add_binary(all, subject_describe("app")),
                                                 subject_address("app", "main"));
    cr_assert_str_eq(found->frames[found->frame_count - 1].file, "/home/me/c/main.c");
    cr_assert_str_eq(found->frames[found->frame_count - 1].function->file, "/home/me/c/main.c");
}

Test(symbols_debug_info, a_relative_build_directory_is_in_a_path_once)
{
    run_ok("cp " SAMPLES "/c/* . && sed -i s,../c/,, other.c &&"
           "gcc -O2 -gdwarf-5 -fdebug-prefix-map=$PWD=./lib *.c -o app");
    symbols_module *module = subject_module("app", SYMBOLS_INLINES);
    cr_assert_str_eq(subject_function(module, subject_address("app", "main"))->file,
                     "./lib/main.c");
}

Test(symbols_debug_info, instances_of_a_generic_rust_function_are_one_across_crates)
{
    require_program("rustc");
    run_ok(
        "echo '#![no_std] #[inline(never)] pub fn pick<T: Copy>(x: &T) -> T { *x }' > base.rs &&"
        "rustc --crate-type=lib base.rs && for type in u8 u64; do"
        " echo \"#![no_std] pub fn on(x: &$type) -> $type { base::pick(x) }\" > on_$type.rs &&"
        " rustc --crate-type=lib --emit=obj --edition=2018 --extern base=libbase.rlib on_$type.rs;"
        "done && echo '{ local: *; };' > hide && gcc -shared -nostdlib on_*.o "
        "-Wl,--version-script=hide -o app");
    if (run("nm app | grep -c _ZN4base4pick17h | grep -x 2").status)
        cr_skip_test("this rustc gives each instance a name of its own");
    cr_assert_eq(count_functions(SYMBOLS_TABLES, "base::pick"), 1);
}

Test(symbols_debug_info, a_source_map_needs_an_equals_sign)
{
    const char *maps[] = {"/build"};
    failure why;
    cr_assert_null(
        symbols_open(&(symbols_options){.source_maps = maps, .source_map_count = 1}, &why));
    assert_contains(why.text, "'/build' is not OLD=NEW");
}
