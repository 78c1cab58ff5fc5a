/* Names without DWARF: symbols, stubs, unwind entries and the vDSO. */
#include <dlfcn.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "base/macros.h"
#include "subject.h"
#include "symbols/demangle.h"

#define NAMELESS(address)                                                                          \
    ({                                                                                             \
        static char name[64];                                                                      \
        snprintf(name, sizeof name, "app+0x%" PRIx64, address);                                    \
        name;                                                                                      \
    })

Test(symbols_tables, the_c_library_has_its_public_names)
{
    const char *path = run_ok("gcc -print-file-name=libc.so.6 | xargs realpath | tr -d '\\n'").out;
    const char *names[] = {"malloc", "free", "write", "printf", "fclose", "__libc_start_main"};
    for (symbols_detail detail = SYMBOLS_TABLES; detail <= SYMBOLS_INLINES; detail++) {
        symbols_module *module = subject_module(path, detail);
        for (size_t i = 0; i < COUNT_OF(names); i++) {
            char pattern[64];
            snprintf(pattern, sizeof pattern, "%s@@.*", names[i]);
            assert_named(module, subject_address(path, pattern), names[i]);
        }
    }
}

Test(symbols_tables, a_location_has_the_bounds_that_nm_gives)
{
    run_ok("gcc -O2 " C_SAMPLE " -o app");
    uint64_t start = subject_address("app", "main");
    uint64_t size = subject_hex(run_ok("nm -S app | awk '$4 == \"main\" {print $2}'"));
    const symbols_location *last =
        symbols_find(subject_module("app", SYMBOLS_TABLES), start + size - 1);
    cr_assert(last->start == start && last->size == size);
    cr_assert_str_eq(last->frames[0].function->module, "app");
}

Test(symbols_tables, stripped_functions_are_bounded_and_never_take_a_neighbours_name)
{
    run_ok("gcc -O2 -rdynamic " C_SAMPLE " -o whole && strip whole -o app");
    symbols *all = OPEN(.detail = SYMBOLS_LINES);
    symbols_module *module = symbols_add_binary(all, subject_describe("app"));
    assert_named(module, subject_address("whole", "main"), "main");

    char *at = (char *)run_ok("nm -S whole | awk '$3 == \"t\" {print $1, $2}'").out;
    cr_assert_gt(strlen(at), 100);
    while (at[1]) {
        uint64_t start = strtoull(at, &at, 16), size = strtoull(at, &at, 16);
        assert_named(module, start, NAMELESS(start));
        cr_assert_eq(subject_function(module, start + size - 1), subject_function(module, start));
        cr_assert_eq(symbols_find(module, start)->size, size);
    }
    assert_contains(subject_notes(all), "hint: ");
}

Test(symbols_tables, a_label_with_no_size_reaches_to_the_next_symbol)
{
    run_ok("printf '%%s\\n' '.globl bare, sized' 'bare: .skip 32' '.type sized, %%function'"
           " 'sized: .skip 16' '.size sized, 16' '.skip 16' > code.s &&"
           "gcc -shared -nostdlib code.s -o app");
    symbols_module *module = subject_module("app", SYMBOLS_TABLES);
    uint64_t bare = subject_address("app", "bare");
    assert_named(module, bare + 31, "bare");
    assert_named(module, bare + 47, "sized");
    assert_named(module, bare + 48, NAMELESS(bare + 48));
    assert_named(module, bare + 63, NAMELESS(bare + 48));
}

Test(symbols_tables, a_file_with_no_section_table_reads_as_a_stripped_one)
{
    require_program("llvm-objcopy");
    const char *styles[] = {"gnu", "sysv"};
    for (size_t i = 0; i < COUNT_OF(styles); i++) {
        run_ok("gcc -O2 -rdynamic -Wl,--hash-style=%s " C_SAMPLE " -o whole && mkdir -p cut &&"
               "strip whole -o app && llvm-objcopy --strip-sections whole cut/app",
               styles[i]);
        symbols_module *stripped = subject_module("app", SYMBOLS_LINES);
        symbols_module *cut = subject_module("cut/app", SYMBOLS_LINES);
        assert_named(cut, subject_address("whole", "main"), "main");
        for (char *at = (char *)subject_instructions("whole"); at[1];) {
            uint64_t address = strtoull(at, &at, 16);
            assert_named(cut, address, subject_function(stripped, address)->name);
        }
        /* run() would close the descriptor that the path stands for. */
        int copy = open(symbols_module_file(cut), O_RDONLY), out = creat("copy", 0600);
        cr_assert(sendfile(out, copy, NULL, 1 << 30) > 0 && !close(copy) && !close(out));
        assert_contains(run_ok("objdump -d copy").out, "ret");
    }
}

/* As Fedora's packaging makes it: only the functions that are not exported. */
Test(symbols_tables, mini_debug_info_names_what_is_not_exported)
{
    run_ok(
        "echo 'static int hidden(int x) { return x + 1; } int shown(int x) { return hidden(x); }'"
        "| gcc -x c -shared -fPIC - -o whole && objcopy --only-keep-debug whole debug &&"
        "objcopy -S --keep-symbol hidden debug mini && xz mini && strip whole -o bare &&"
        "objcopy --add-section .gnu_debugdata=mini.xz bare app && truncate -s 99 mini.xz &&"
        "objcopy --add-section .gnu_debugdata=mini.xz bare damaged");
    symbols *all = OPEN(0);
    symbols_module *module = symbols_add_binary(all, subject_describe("app"));
    assert_named(module, subject_address("whole", "hidden"), "hidden");
    assert_named(module, subject_address("whole", "shown"), "shown");
    assert_no_notes(all);
    module = symbols_add_binary(all, subject_describe("damaged"));
    assert_named(module, subject_address("whole", "shown"), "shown");
    assert_contains(subject_notes(all), "damaged is damaged");
}

Test(symbols_tables, folded_code_has_all_of_its_names_and_an_alias_has_one)
{
    require_program("ld.lld");
    require_program("ld.gold");
    const char *linkers[] = {"gold", "lld"};
    run_ok(
        "echo 'int sum(int x) { return x * 31; } int sum_too(int x) { return x * 31; }"
        "int other(int x) { return x ^ 5; } int lib_other(int) __attribute__((alias(\"other\")));"
        "int main(int count) { return sum(count) + sum_too(count) + other(count); }' |"
        "gcc -x c -c -g -w -ffunction-sections - -o app.o");
    for (size_t i = 0; i < COUNT_OF(linkers); i++) {
        run_ok("gcc app.o -fuse-ld=%s -Wl,--icf=all -o app", linkers[i]);
        for (symbols_detail detail = SYMBOLS_TABLES; detail <= SYMBOLS_LINES; detail++) {
            symbols_module *module = subject_module("app", detail);
            uint64_t folded = subject_address("app", "sum_too");
            assert_named(module, folded, "sum (folded with sum_too)");
            assert_named(module, subject_address("app", "lib_other"), "other");
            const symbols_function *function = subject_function(module, folded);
            cr_assert(symbols_is_named(function, "sum") && symbols_is_named(function, "sum_too"));
            cr_assert_not(symbols_is_named(function, "sum_to"));
        }
    }
}

/* Nothing is linked in, so no OpenMP runtime is needed. */
Test(symbols_tables, an_openmp_region_is_named_after_its_function)
{
    require_program("ld.lld");
    const char *compilers[] = {"g++ -O2", "clang++ -O0", "clang++ -O2", "clang++ -O2 -fno-pic",
                               "clang++ -O2 --target=aarch64-linux-gnu"};
    for (size_t i = 0; i < COUNT_OF(compilers); i++) {
        run_ok("%s -g -fopenmp -c " SAMPLES "/openmp/regions.cc && "
               "ld.lld regions.o --unresolved-symbols=ignore-all -e 0 -o app",
               compilers[i]);
        for (symbols_detail detail = SYMBOLS_TABLES; detail <= SYMBOLS_LINES; detail += 2) {
            symbols_module *module = subject_module("app", detail);
            const char *holders[] = {"scale(double*, int) (OpenMP region ",
                                     "shift(double*, int) (OpenMP region "};
            for (int nth = 0; nth < 2; nth++) {
                uint64_t start = subject_hex(
                    run("llvm-nm -n app | grep omp_[fo] | grep -v debug | sed -n %dp", nth + 1));
                const symbols_function *region = symbols_find(module, start)->frames->function;
                cr_assert(strstr(region->name, holders[nth]) == region->name, "%s: %s",
                          compilers[i], region->name);
            }
        }
    }
}

/* Each instruction that `objdump` puts in a stub, up to the jump, must have the stub's name. */
static void assert_stubs_agree(const char *objdump)
{
    symbols_module *module = subject_module("app", SYMBOLS_LINES);
    char *rest =
        (char *)run_ok("%s -d app | awk '/>:$/ {stub = /@plt>/ && !/@plt[-+]|ABS/ ? $2 : 0}"
                       "stub && /^ +[0-9a-f]+:/ {print $1 stub} /jmpq? +\\*|\tbr\t/ {stub = 0}' |"
                       "tr -d '<>' | sed 's/:$//'",
                       objdump)
            .out;
    int count = 0;
    for (char *line; (line = strsep(&rest, "\n")) && *line; count++) {
        uint64_t address = strtoull(line, &line, 16);
        assert_named(module, address, line + 1);
    }
    cr_assert_geq(count, 3);
}

Test(symbols_tables, stubs_are_named_as_objdump_names_them)
{
    require_program("ld.lld");
    require_program("ld.gold");
    const char *flags[] = {
        "",
        "-no-pie",
        "-Wl,-z,now",
        "-fuse-ld=gold",
        "-fuse-ld=lld",
#ifdef __x86_64__
        "-Wl,-z,ibtplt",
        "-fuse-ld=lld -Wl,-z,force-ibt",
#endif
    };
    run_ok("gcc -O2 -c " C_SAMPLE);
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        run_ok("gcc %s main.o other.o -o app", flags[i]);
        assert_stubs_agree("objdump");
    }
}

Test(symbols_tables, aarch64_stubs_are_named_as_objdump_names_them)
{
    require_program("llvm-objdump");
    require_program("ld.lld");
    const char *flags[] = {"", "-Wl,-z,pac-plt", "-Wl,-z,force-bti"};
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        run_ok("echo 'int a(), b(), c(); int f() { return a() + b() + c(); }' | clang -x c - -o app"
               " --target=aarch64-linux-gnu -shared -fPIC -nostdlib -fuse-ld=lld %s",
               flags[i]);
        assert_stubs_agree("llvm-objdump");
        uint64_t call = subject_hex(run_ok("llvm-objdump -d app | grep 'bl.*<b@plt>'"));
        symbols_module *module = subject_module("app", SYMBOLS_TABLES);
        arena memory = {0};
        cr_assert_str_eq(symbols_imported_call(module, call + 3, &memory), "b");
        cr_assert_null(symbols_imported_call(module, call - 1, &memory));
        arena_free(&memory);
        assert_named(module, subject_address("app", "f") + 4, "f");
    }
}

#ifdef __x86_64__
Test(symbols_tables, stubs_of_mold_and_of_retpolines_are_named)
{
    require_program("ld.lld");
    require_program("mold");
    const char *linkers[] = {"mold", "lld -Wl,-z,retpolineplt", "lld -Wl,-z,retpolineplt,-z,now"};
    for (size_t i = 0; i < sizeof linkers / sizeof *linkers; i++) {
        const char *target =
            run_ok("echo 'int getpid(void); int main(void) { return getpid(); }' | gcc -x c - "
                   "-fuse-ld=%s -o app\n"
                   "objdump -d --disassemble=main app | awk '/call/ { print $(NF - 1) }'",
                   linkers[i])
                .out;
        assert_named(subject_module("app", SYMBOLS_TABLES), strtoull(target, NULL, 16),
                     "getpid@plt");
    }
}
#endif

Test(symbols_tables, an_indirect_function_names_its_stub_and_not_its_implementation)
{
    run_ok("echo 'static int fast(void) { return 1; } static void *choose(void) { return fast; }"
           "int work(void) __attribute__((ifunc(\"choose\"))); int main(void) { return work(); }' |"
           "gcc -x c - -o app");
    symbols_module *module = subject_module("app", SYMBOLS_TABLES);
    assert_named(module, subject_hex(run_ok("objdump -d app | grep 'ABS.*@plt>:'")), "work@plt");
    assert_named(module, subject_address("app", "fast"), "fast");
}

Test(symbols_tables, the_vdso_is_named_only_under_its_own_build_id)
{
    const char *base = (const char *)getauxval(AT_SYSINFO_EHDR);
    void *library = dlopen("linux-vdso.so.1", RTLD_NOLOAD | RTLD_LAZY);
    if (!base || !library)
        cr_skip_test("this process has no vDSO");
    const char *function =
        dlsym(library, "__vdso_getcpu") ?: dlsym(library, "__kernel_clock_getres");
    enter_scratch();
    FILE *copy = fopen("vdso", "w");
    cr_assert(copy && fwrite(base, getpagesize(), 1, copy) && !fclose(copy));
    /* The notes are in the first page, and readelf finds them without the section table. */
    run_ok("dd if=/dev/zero of=vdso bs=1 seek=40 count=8 conv=notrunc &&"
           "dd if=/dev/zero of=vdso bs=1 seek=60 count=4 conv=notrunc");
    symbols_binary vdso = *subject_describe("vdso");
    vdso.path = "[vdso]";

    symbols *all = OPEN(.detail = SYMBOLS_LINES);
    uint64_t address = (uint64_t)(function - base);
    assert_contains(subject_function(symbols_add_binary(all, &vdso), address)->name, "get");
    assert_no_notes(all);
    vdso.build_id_size--;
    assert_contains(subject_function(symbols_add_binary(all, &vdso), address)->name, "[vdso]+0x");
    assert_contains(subject_notes(all), "another kernel");
}

Test(symbols_tables, names_are_demangled_and_lose_only_their_marks)
{
    const char *pairs[][2] = {
        {"_ZN6shapes7measureEd.isra.0.cold", "shapes::measure(double)"},
        {"_ZdlPv@@GLIBCXX_3.4", "operator delete(void*)"},
        {"_ZN3lib7Counter7advance17h0123456789abcdefE.llvm.42", "lib::Counter::advance"},
        {"_RNvCs1234_3lib8scramble", "lib::scramble"},
        {"__physics_MOD_advance", "physics::advance"},
        {"twin.lto_priv.1", "twin"},
        {"_QMphysicsPadvance", "physics::advance"},
        {"_QMphysicsSfluidsFadvancePstep", "physics::fluids::advance::step"},
        {"_QFPinner", "inner"},
        {"_QMphysicsEdensity", "physics::density"},
        {"physics_mp_advance_", "physics::advance"},
        {"physics_mp_advance_IP_step_", "physics::advance::step"},
        {"advance$physics_", "physics::advance"},
        {"gmp_mp_limb", "gmp_mp_limb"},
        {"_D7physics7advanceFiZv", "physics.advance(int)"},
        {"_DYNAMIC", "_DYNAMIC"},
        {"main._omp_fn.0.cold", "main (OpenMP region 0)"},
        {"_Z5solvei._omp_fn.12", "solve(int) (OpenMP region 12)"},
        {"__physics_MOD_advance._omp_fn.1", "physics::advance (OpenMP region 1)"},
        {"_Z5solvei.omp_outlined.3", "solve(int) (OpenMP region 3)"},
        {"_QMphysicsPadvance..omp_par", "physics::advance (OpenMP region 0)"},
        {"mime.part.Read", "mime.part.Read"},
        {"_Znot_a_name", "_Znot_a_name"},
        {"f", "f"},
        {"", ""},
    };
    arena memory = {0};
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        cr_assert_str_eq(demangle(&memory, pairs[i][0]), pairs[i][1], "%s", pairs[i][0]);
    arena_free(&memory);
}

static const char *repeat(arena *memory, const char *start, const char *part, int count,
                          const char *end)
{
    char *whole = arena_allocate(memory, strlen(start) + count * strlen(part) + strlen(end) + 1, 1);
    char *out = stpcpy(whole, start);
    while (count--)
        out = stpcpy(out, part);
    stpcpy(out, end);
    return whole;
}

Test(symbols_tables, long_cxx_symbols_are_demangled_and_absurd_ones_stay_as_they_are)
{
    arena memory = {0};
    cr_assert_str_eq(demangle(&memory, repeat(&memory, "_Z1fI", "9parameter", 500, "iEvv")),
                     repeat(&memory, "void f<", "parameter, ", 500, "int>()"));
    const char *deep = repeat(&memory, "_Z1f", "P", 200000, "i");
    cr_assert_str_eq(demangle(&memory, deep), deep);

    /* Each parameter is a pair of the one before, so the name doubles 34 times. */
    const char *doubling = "_Z1f1pIiiE";
    for (const char *digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWX"; *digit; digit++)
        doubling = arena_format(&memory, "%sS_IS%c_S%c_E", doubling, *digit, *digit);
    cr_assert_str_eq(demangle(&memory, doubling), doubling);
    arena_free(&memory);
}
