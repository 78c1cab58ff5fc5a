#include "analysis/variables/receiver.h"

#include "base/macros.h"
#include "symbols/subject.h"

static void check(const char *compiler, const char *flags)
{
    static const char *const expected[][2] = {
        {"into_local", "local"},           {"into_exported", "exported"},
        {"into_global", "owners[].items"}, {"into_argument", "given->items"},
        {"into_frame", "framed[].items"},  {"into_realigned_frame", "realigned.items"},
    };
    require_program(compiler);
    require_program("llvm-objdump");
    run_ok(
        "%s %s -g -fPIC -shared -nostdlib $SOURCE/tests/programs/variables/bare/receivers.c -o app",
        compiler, flags);
    catalog all = {0};
    module_data *module = module_data_create(&all, subject_module("app", SYMBOLS_LINES));
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        uint64_t return_address = subject_hex(run("llvm-objdump --disassemble-symbols=%s app | "
                                                  "grep -m1 -A1 -E '\\s(bl|callq)\\s' | tail -1",
                                                  expected[i][0]));
        receiver_answer answer =
            receiver_find(module, return_address,
                          (receiver_question){TRACE_BY_MALLOC, 64, true, true}, &all.memory);
        cr_assert_str_eq(answer.name ?: "", expected[i][1], "'%s' in %s", answer.name,
                         expected[i][0]);
        cr_assert(answer.type && answer.type->size == 16 && !answer.is_returned);
        cr_assert_str_eq(answer.type->members[1].name, "value");
    }
    module_data_free(module);
    catalog_free(&all);
}

#define FINDS(name, compiler, flags)                                                               \
    Test(variables_receiver, is_found_with_##name)                                                 \
    {                                                                                              \
        check(compiler, flags);                                                                    \
    }

FINDS(gcc_O0, "gcc", "-O0 -gdwarf-4")
FINDS(gcc_O2, "gcc", "-O2")
FINDS(clang_O2, "clang", "-O2")
FINDS(aarch64_gcc_O0, "aarch64-linux-gnu-gcc", "-O0")
FINDS(aarch64_gcc_O2, "aarch64-linux-gnu-gcc", "-O2")
FINDS(aarch64_clang_O0, "clang", "-O0 --target=aarch64-linux-gnu -fuse-ld=lld")
FINDS(aarch64_clang_O2, "clang", "-O2 --target=aarch64-linux-gnu -fuse-ld=lld")
