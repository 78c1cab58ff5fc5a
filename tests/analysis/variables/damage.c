#include <stdio.h>

#include "analysis/variables/locals.h"
#include "analysis/variables/receiver.h"
#include "analysis/variables/statics.h"
#include "support/random.h"
#include "symbols/subject.h"

/* Asks of every part of the code and the data, and gives the number of answers with a type. */
static size_t ask_everything(const symbols_binary *recorded, const elf_file *whole)
{
    const GElf_Shdr *code = &elf_file_section(whole, ".text")->header;
    const GElf_Shdr *data = &elf_file_section_of_type(whole, SHT_NOBITS)->header;
    failure why;
    symbols *names = symbols_open(&(symbols_options){.detail = SYMBOLS_LINES}, &why);
    catalog all = {0};
    module_data *module = module_data_create(&all, symbols_add_binary(names, recorded));
    size_t typed = 0;
    for (uint64_t address = data->sh_addr; address < data->sh_addr + data->sh_size; address += 8) {
        data_extent found = statics_find(module, SCOPE_GLOBAL, address);
        cr_assert(found.variable && found.low <= address && address < found.high);
        catalog_field(&all, found.variable, found.type, address - found.origin, &(data_leaf){0});
        typed += found.type != NULL;
    }
    for (uint64_t address = code->sh_addr; address < code->sh_addr + code->sh_size; address++)
        if (machine_code_decode(&module->code, address).flow == FLOW_CALL)
            typed +=
                receiver_find(module, machine_code_decode(&module->code, address).next,
                              (receiver_question){TRACE_BY_MALLOC, 64, true, true}, &all.memory)
                    .type != NULL;
    module_data_free(module);
    catalog_free(&all);
    symbols_close(names);
    return typed;
}

Test(variables_damage, changed_bytes_of_dwarf_cost_only_names)
{
    static const char *const sections[] = {".debug_info", ".debug_info", ".debug_abbrev",
                                           ".debug_loclists"};
    run_ok("gcc -O2 -gdwarf-5 -fPIC -shared -nostdlib -Wl,--build-id" ANYWHERE
           "$SOURCE/tests/programs/variables/bare/receivers.c -o whole; cp whole app");
    const symbols_binary *recorded = subject_describe("app");
    failure why;
    elf_file *whole = elf_file_open("whole", &why);
    size_t undamaged = ask_everything(recorded, whole), fewest = undamaged;
    uint64_t seed = 1;
    for (int round = 0; round < 200; round++) {
        const GElf_Shdr *section = &elf_file_section(whole, sections[round % 4])->header;
        FILE *out = fopen("app", "w");
        cr_assert(out);
        fwrite(whole->image.at, 1, bytes_left(whole->image), out);
        fseek(out, (long)(section->sh_offset + random_below(&seed, section->sh_size)), SEEK_SET);
        fputc((int)random_below(&seed, 256), out);
        fclose(out);
        size_t typed = ask_everything(recorded, whole);
        fewest = typed < fewest ? typed : fewest;
    }
    cr_assert(undamaged >= 16 && fewest < undamaged);
    elf_file_close(whole);
}
