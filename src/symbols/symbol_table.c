#include "symbols/symbol_table.h"

#include "base/hash.h"
#include "base/macros.h"
#include "symbols/demangle.h"
#include "symbols/folded_name.h"

Elf64_Sym symbol_table_entry(const symbol_table *table, uint64_t index)
{
    Elf64_Sym entry = {0};
    if (index < symbol_table_count(table))
        memcpy(&entry, table->entries.at + index * sizeof entry, sizeof entry);
    return entry;
}

const char *symbol_table_name(const symbol_table *table, uint64_t index)
{
    decoder name = bytes_from(table->names, symbol_table_entry(table, index).st_name);
    return bytes_string(&name);
}

symbol_table symbol_table_view(elf_file *file, elf_section *section)
{
    return (symbol_table){.file = file,
                          .entries = elf_file_read(file, section),
                          .names = elf_file_read(file, elf_file_linked_section(file, section))};
}

/* The section of code that holds a symbol, or NULL. */
static const GElf_Shdr *code_section_of(const elf_file *file, const Elf64_Sym *entry)
{
    if (!file->lacks_section_table) {
        const elf_section *section =
            entry->st_shndx < file->sections.count ? &file->sections.items[entry->st_shndx] : NULL;
        return section && section->header.sh_flags & SHF_EXECINSTR ? &section->header : NULL;
    }
    array_each(section, &file->sections)
        if (entry->st_shndx != SHN_UNDEF && section->header.sh_flags & SHF_EXECINSTR &&
            entry->st_value - section->header.sh_addr < section->header.sh_size)
            return &section->header;
    return NULL;
}

static bool is_function(const symbol_table *table, uint64_t index, const Elf64_Sym *entry)
{
    if (!entry->st_name || !code_section_of(table->file, entry))
        return false;
    int type = ELF64_ST_TYPE(entry->st_info);
    /* Untyped symbols include aarch64's "$x" and the assembler's own ".L" labels. */
    return type == STT_FUNC || type == STT_GNU_IFUNC ||
           (type == STT_NOTYPE && !strchr("$.", *symbol_table_name(table, index)));
}

void symbol_table_load(symbol_table *table, elf_file *file, elf_section *section)
{
    *table = symbol_table_view(file, section);
    table->is_full = section->header.sh_type == SHT_SYMTAB;
    for (uint64_t i = 1; i < symbol_table_count(table); i++) {
        Elf64_Sym entry = symbol_table_entry(table, i);
        if (ELF64_ST_TYPE(entry.st_info) == STT_FILE)
            spans_add(&table->sources, i, i + 1, i);
        else if (is_function(table, i, &entry))
            spans_add(entry.st_size ? &table->sized : &table->unsized, entry.st_value,
                      entry.st_value + MAX(entry.st_size, 1), i);
    }
    spans_sort(&table->sized);
    spans_sort(&table->unsized);
}

/* The STT_FILE symbol of a static function, or 0. Linkers make hidden functions local too, and
 * either leave them marked as hidden or put them under a file with no name. */
static uint32_t source_of(const symbol_table *table, uint64_t index)
{
    Elf64_Sym entry = symbol_table_entry(table, index);
    if (ELF64_ST_BIND(entry.st_info) != STB_LOCAL ||
        ELF64_ST_VISIBILITY(entry.st_other) != STV_DEFAULT)
        return 0;
    const span *source = spans_before(&table->sources, index);
    return source && *symbol_table_name(table, source->value) ? source->value : 0;
}

static bool is_clone(const char *name)
{
    return name[demangle_stem_length(name)] == '.';
}

/* Ranks the names of one function. Lower is better: "malloc" before "__libc_malloc", "free" before
 * "cfree@GLIBC_2.2.5". */
static uint64_t alias_rank(const symbol_table *table, uint64_t index)
{
    const char *name = symbol_table_name(table, index), *version = strchr(name, '@');
    Elf64_Sym entry = symbol_table_entry(table, index);
    uint64_t penalties[] = {is_clone(name),
                            ELF64_ST_TYPE(entry.st_info) == STT_NOTYPE,
                            strspn(name, "_"),
                            ELF64_ST_BIND(entry.st_info) == STB_LOCAL,
                            version && version[1] != '@',
                            strcspn(name, "@")};
    uint64_t score = 0;
    for (size_t i = 0; i < COUNT_OF(penalties); i++)
        score = score << 10 | MIN(penalties[i], 1023);
    return score;
}

/* The best of the symbols that start where the innermost one around the address does, or NULL. */
static const span *best_alias(const symbol_table *table, const span_list *spans, uint64_t address)
{
    const span *best = spans_find(spans, address);
    for (const span *other = best; other && (other = spans_find_next(spans, other, address)) &&
                                   other->start == best->start;) {
        int order = COMPARE(alias_rank(table, other->value), alias_rank(table, best->value))
                        ?: strcmp(symbol_table_name(table, other->value),
                                  symbol_table_name(table, best->value));
        if (order < 0)
            best = other;
    }
    return best;
}

static void index_names(symbol_table *table)
{
    array_each(symbol, &table->sized) {
        const char *name = symbol_table_name(table, symbol->value);
        map_intern(&table->by_name, source_of(table, symbol->value),
                   hash_bytes(name, strcspn(name, "@")), symbol->value);
    }
}

/* The symbol that a clone was made from, or the clone itself if that is gone. */
static uint64_t original_of(symbol_table *table, uint64_t index)
{
    const char *name = symbol_table_name(table, index);
    if (!is_clone(name))
        return index;
    if (!table->by_name.count)
        index_names(table);
    uint64_t stem = hash_bytes(name, demangle_stem_length(name));
    uint32_t original = map_get(&table->by_name, source_of(table, index), stem);
    if (original == MAP_ABSENT)
        original = map_get(&table->by_name, 0, stem);
    if (original == MAP_ABSENT)
        return index;
    return best_alias(table, &table->sized, symbol_table_entry(table, original).st_value)->value;
}

/* In C a weak symbol is how a library offers a second name. In C++ it is any inline function. */
static bool is_own_function(const symbol_table *table, uint64_t index)
{
    Elf64_Sym entry = symbol_table_entry(table, index);
    return ELF64_ST_TYPE(entry.st_info) == STT_FUNC &&
           (ELF64_ST_BIND(entry.st_info) != STB_WEAK ||
            !strncmp(symbol_table_name(table, index), "_Z", 2));
}

/* `name`, with those of the other functions that have the very code of `symbol`. */
static const char *add_folded_names(const symbol_table *table, const span *symbol, const char *name,
                                    arena *memory)
{
    const char *own = symbol_table_name(table, symbol->value);
    ARRAY(const char *) others = {0};
    bool are_aliases = !is_own_function(table, symbol->value);
    for (const span *other = spans_find(&table->sized, symbol->start); other && !are_aliases;
         other = spans_find_next(&table->sized, other, symbol->start)) {
        if (other == symbol || other->start != symbol->start || other->end != symbol->end)
            continue;
        const char *spelling = symbol_table_name(table, other->value);
        if (is_clone(spelling) && !is_clone(own))
            continue;
        /* Where a library has made one alias, the other names are its aliases too. */
        are_aliases = !is_own_function(table, other->value) ||
                      (strcmp(spelling, own) != 0 && folded_name_is_alias(spelling, own));
        array_push(&others, demangle(memory, spelling));
    }
    name = are_aliases ? name : folded_name_make(memory, name, others.items, others.count);
    array_free(&others);
    return name;
}

static code_range describe(symbol_table *table, const span *symbol, uint64_t end, arena *memory)
{
    uint64_t index = original_of(table, symbol->value);
    uint32_t source = source_of(table, index);
    const char *name = symbol_table_name(table, index);
    /* After a link-time optimisation, only a suffix tells static namesakes apart. */
    size_t length = demangle_stem_length(name);
    bool has_suffix = memchr(name, '.', length);
    uint64_t scope = source + (has_suffix ? hash_bytes(name, length) : 0);
    return (code_range){.start = symbol->start,
                        .size = end - symbol->start,
                        .name = add_folded_names(table, symbol, demangle(memory, name), memory),
                        .file = source ? symbol_table_name(table, source) : NULL,
                        .scope = demangle_is_rust(name) ? 0 : scope,
                        .order = symbol->start};
}

bool symbol_table_find(symbol_table *table, uint64_t address, arena *memory, code_range *found)
{
    const span *symbol = best_alias(table, &table->sized, address);
    if (!symbol || !*symbol_table_name(table, symbol->value))
        return false;
    *found = describe(table, symbol, symbol->end, memory);
    return true;
}

bool symbol_table_find_unsized(symbol_table *table, uint64_t address, arena *memory,
                               code_range *found)
{
    const span *symbol = spans_before(&table->unsized, address);
    const span *sized = spans_before(&table->sized, address);
    if (!symbol || (sized && sized->reach > symbol->start))
        return false;
    symbol = best_alias(table, &table->unsized, symbol->start);
    Elf64_Sym entry = symbol_table_entry(table, symbol->value);
    const GElf_Shdr *section = code_section_of(table->file, &entry);
    uint64_t end =
        MIN(spans_next_start(&table->sized, address), spans_next_start(&table->unsized, address));
    end = MIN(end, section->sh_addr + section->sh_size);
    if (address >= end || !*symbol_table_name(table, symbol->value))
        return false;
    *found = describe(table, symbol, end, memory);
    return true;
}

void symbol_table_free(symbol_table *table)
{
    array_free(&table->sized);
    array_free(&table->unsized);
    array_free(&table->sources);
    map_free(&table->by_name);
}
