/* Names a variable by its symbol alone, which needs no debug information. */
#include <inttypes.h>

#include "symbols/demangle.h"
#include "symbols/state.h"

const char *symbols_name_variable(symbols_module *module, uint64_t address, arena *memory)
{
    const symbol_table *table = symbols_module_file(module) ? &module->files->table : NULL;
    for (size_t i = 0; table && i < symbol_table_count(table); i++) {
        Elf64_Sym symbol = symbol_table_entry(table, i);
        uint64_t offset = address - symbol.st_value;
        if (ELF64_ST_TYPE(symbol.st_info) != STT_OBJECT || offset >= symbol.st_size)
            continue;
        const char *name = demangle(memory, symbol_table_name(table, i));
        return offset ? arena_format(memory, "%s+0x%" PRIx64, name, offset) : name;
    }
    return arena_format(memory, "%s+0x%" PRIx64, module->name, address);
}
