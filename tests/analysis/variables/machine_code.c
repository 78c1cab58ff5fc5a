#include "analysis/variables/machine_code.h"

#include <inttypes.h>

#include "support/command.h"

/* The C library has every kind of vector instruction. One that ends the reading is never wrong. */
Test(variables_machine_code, instructions_end_where_objdump_says)
{
    enter_scratch();
    const char *listing = run_ok("cp $(gcc -print-file-name=libc.so.6) libc; objdump -d -j .text "
                                 "-z --no-show-raw-insn libc |"
                                 "sed -nE 's/^ *([0-9a-f]+):\t.*/\\1/p'")
                              .out;
    failure why;
    elf_file *file = elf_file_open("libc", &why);
    cr_assert(file, "%s", why.text);
    machine_code code = machine_code_of(file);
    size_t count = 0, stops = 0;
    char *rest;
    for (uint64_t address = strtoull(listing, &rest, 16), next; (next = strtoull(rest, &rest, 16));
         address = next, count++) {
        instruction each = machine_code_decode(&code, address);
        stops += each.flow == FLOW_STOP;
        if (each.flow != FLOW_STOP && each.next != next)
            cr_assert_fail("the instruction at %" PRIx64 " ends at %" PRIx64, address, each.next);
    }
    cr_assert(count > 100000 && stops < count / 100, "%zu of %zu end the reading", stops, count);
    elf_file_close(file);
}
