#include "analysis/variables/statics.h"

#include "analysis/variables/locations.h"
#include "base/macros.h"
#include "symbols/demangle.h"

typedef struct {
    entry_place entry, function;
    uint64_t piece_start, piece_size;
    variables_variable *variable;
} described_static;

/* The lookup cache has an entry for each pointer-sized slot, and room for the vtables of a hot
 * loop. */
enum { RECENT_COUNT = 1024, RECENT_GRAIN = 8 };

/* DWARF's spans are one byte long, since only a variable's type tells where it ends. */
typedef struct {
    span_list described, symbols;
    /* A cache of lookups, since virtual calls jump between vtables. */
    data_extent recent[RECENT_COUNT];
} static_index;

struct statics {
    ARRAY(described_static) described;
    static_index globals, thread_locals;
};

typedef struct {
    module_data *module;
    location_list *locations;
    entry_place function;
    unsigned depth;
} scan;

/* In a split unit, gcc gives a thread-local's address in the file and not its offset. */
static uint64_t thread_offset(const module_data *module, const data_entry *entry, uint64_t given)
{
    const elf_file *file = entry->place.unit->list->file;
    if (entry->place.unit->skeleton && !spans_find(&module->statics->thread_locals.symbols, given))
        array_each(section, &file->sections)
            if (section->header.sh_flags & SHF_TLS)
                return given - section->header.sh_addr;
    return given;
}

static void add_variable(const scan *state, const data_entry *entry)
{
    struct statics *all = state->module->statics;
    state->locations->count = 0;
    if (entry->fields[DATA_LOCATION].kind == VALUE_BLOCK)
        locations_read(entry, state->locations);
    array_each(location, state->locations) {
        if (location->is_indirect ||
            (location->kind != AT_THREAD && (location->kind != AT_ADDRESS || !location->offset)))
            continue;
        if (location->kind == AT_THREAD)
            location->offset = thread_offset(state->module, entry, location->offset);
        static_index *index = location->kind == AT_THREAD ? &all->thread_locals : &all->globals;
        spans_add(&index->described, location->offset, location->offset + 1, all->described.count);
        array_push(&all->described,
                   (described_static){entry->place, state->function, location->piece_start,
                                      location->piece_size, NULL});
    }
}

static void visit(void *context, debug_unit *unit, Dwarf_Die die, Dwarf_Half tag)
{
    scan state = *(scan *)context;
    data_entry entry;
    Dwarf_Off offset = 0;
    switch (tag) {
    case DW_TAG_variable:
        data_entry_read(unit, die, &entry);
        add_variable(&state, &entry);
        return;
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
    case DW_TAG_typedef:
    case DW_TAG_base_type:
        data_entry_read(unit, die, &entry);
        type_reader_define(&state.module->types, &entry);
        return;
    case DW_TAG_subprogram:
        dwarf_dieoffset(die, &offset, LIBDWARF_QUIET);
        state.function = (entry_place){unit, offset};
        break;
    case DW_TAG_common_block:
        state.function = (entry_place){0};
        break;
    case DW_TAG_namespace:
    case DW_TAG_module:
    case DW_TAG_lexical_block:
        break;
    default:
        return;
    }
    if (++state.depth < MAX_ENTRY_DEPTH)
        debug_unit_each_child(unit, die, visit, &state);
}

static void scan_unit(debug_unit *unit, void *context)
{
    debug_unit_each_child(unit, unit->root, visit, context);
}

static void add_symbols(struct statics *all, const symbol_table *table)
{
    for (uint64_t i = 1; i < symbol_table_count(table); i++) {
        Elf64_Sym symbol = symbol_table_entry(table, i);
        int type = ELF64_ST_TYPE(symbol.st_info);
        if ((type == STT_OBJECT || type == STT_TLS) && symbol.st_shndx != SHN_UNDEF &&
            *symbol_table_name(table, i))
            spans_add(type == STT_TLS ? &all->thread_locals.symbols : &all->globals.symbols,
                      symbol.st_value, symbol.st_value + symbol.st_size, i);
    }
    spans_sort(&all->globals.symbols);
    spans_sort(&all->thread_locals.symbols);
}

void statics_read(module_data *module)
{
    if (module->statics)
        return;
    module_data_open(module);
    struct statics *all = module->statics = memory_allocate(1, sizeof *all);
    add_symbols(all, &module->files.files->table);
    location_list locations = {0};
    if (module->files.debug)
        debug_info_each_unit(module->files.debug, scan_unit,
                             &(scan){module, .locations = &locations});
    array_free(&locations);
    spans_sort(&all->globals.described);
    spans_sort(&all->thread_locals.described);
    binary_note_damage(module->files.files);
}

/* Of a symbol's aliases, "environ" is better than "__environ". */
static const span *symbol_around(const module_data *module, const span_list *spans,
                                 uint64_t address)
{
    const symbol_table *table = &module->files.files->table;
    const span *best = spans_find(spans, address);
    for (const span *other = best; other && (other = spans_find_next(spans, other, address));)
        if (other->start == best->start && other->end == best->end &&
            strspn(symbol_table_name(table, other->value), "_") <=
                strspn(symbol_table_name(table, best->value), "_"))
            best = other;
    return best;
}

static variables_variable *describe(module_data *module, variables_scope scope, const span *start,
                                    const span *symbol)
{
    const described_static *described = &module->statics->described.items[start->value];
    data_declaration declared = data_entry_declaration(described->entry);
    data_declaration function = data_entry_declaration(described->function);
    const char *linked = symbol && symbol->start == start->start
                             ? symbol_table_name(&module->files.files->table, symbol->value)
                             : "";
    arena *memory = &module->catalog->memory;
    variables_variable variable = {.scope = scope,
                                   .name = declared.name,
                                   .is_named = true,
                                   .function = data_declaration_function(&function, memory),
                                   .module = module->name,
                                   .file = declared.file,
                                   .line = declared.line,
                                   .type = type_reader_read(&module->types, declared.type)};
    /* The symbol has the namespaces, classes and modules that the name leaves out. */
    if (!described->function.unit && !described->piece_size && declared.name &&
        (!strncmp(linked, "_Z", 2) || strstr(linked, "_MOD_")))
        variable.name = demangle(memory, linked);
    variable.size = variable.type->size;
    /* A flexible array may make it longer than its type. A common block's symbol is of them all. */
    if (*linked && !described->piece_size &&
        (!variable.size || (variable.type->kind == TYPE_RECORD && !variable.type->is_fortran)))
        variable.size = symbol->end - symbol->start;
    return variable.name
               ? catalog_variable(module->catalog, variable, start->start - described->piece_start)
               : NULL;
}

static static_index *index_of(module_data *module, variables_scope scope)
{
    statics_read(module);
    return scope == SCOPE_TLS ? &module->statics->thread_locals : &module->statics->globals;
}

bool statics_find_described(module_data *module, variables_scope scope, uint64_t address,
                            data_extent *found)
{
    const static_index *index = index_of(module, scope);
    const span *start = spans_before(&index->described, address);
    if (!start)
        return false;
    described_static *described = &module->statics->described.items[start->value];
    if (!described->variable)
        described->variable =
            describe(module, scope, start, spans_before(&index->symbols, start->start));
    if (!described->variable)
        return false;
    uint64_t end = start->start + (described->piece_size ?: described->variable->size);
    data_extent_cut(found, address, start->start);
    data_extent_cut(found, address, end);
    if (address >= end)
        return false;
    found->variable = described->variable;
    found->type = described->variable->type;
    found->origin = start->start - described->piece_start;
    return true;
}

static variables_variable *of_symbol(module_data *module, variables_scope scope, const span *symbol)
{
    const symbol_table *table = &module->files.files->table;
    const span *source = spans_before(&table->sources, symbol->value);
    bool is_static = ELF64_ST_BIND(symbol_table_entry(table, symbol->value).st_info) == STB_LOCAL;
    const char *file = is_static && source ? symbol_table_name(table, source->value) : "";
    arena scratch = {0};
    variables_variable *variable = catalog_variable(
        module->catalog,
        (variables_variable){.scope = scope,
                             .name = demangle(&scratch, symbol_table_name(table, symbol->value)),
                             .is_named = true,
                             .module = module->name,
                             .file = *file ? file : NULL,
                             .size = symbol->end - symbol->start},
        symbol->start);
    arena_free(&scratch);
    return variable;
}

static variables_variable *of_section(module_data *module, uint64_t address, data_extent *found)
{
    char buffer[1024];
    text name = TEXT_IN(buffer);
    text_add(&name, "(");
    text_add(&name, module->name);
    const elf_file *file = module->files.files->file ?: module->files.files->separate;
    for (size_t i = 0; file && i < file->sections.count; i++) {
        const elf_section *section = &file->sections.items[i];
        if ((section->header.sh_flags & (SHF_ALLOC | SHF_TLS)) != SHF_ALLOC)
            continue;
        data_extent_cut(found, address, section->header.sh_addr);
        data_extent_cut(found, address, section->header.sh_addr + section->header.sh_size);
        if (address - section->header.sh_addr < section->header.sh_size) {
            text_add(&name, " ");
            text_add(&name, section->name);
        }
    }
    text_add(&name, ")");
    return catalog_variable(
        module->catalog,
        (variables_variable){.scope = SCOPE_GLOBAL, .name = buffer, .module = module->name}, 0);
}

static data_extent search(module_data *module, variables_scope scope, uint64_t address)
{
    const static_index *index = index_of(module, scope);
    const span *symbol = symbol_around(module, &index->symbols, address);
    const span *before = spans_before(&index->symbols, address);
    data_extent found = {.high = MIN(spans_next_start(&index->symbols, address),
                                     spans_next_start(&index->described, address)),
                         .has_origin = true};
    data_extent_cut(&found, address, before ? before->start : 0);
    data_extent_cut(&found, address, before ? before->end : 0);
    data_extent_cut(&found, address, symbol ? symbol->end : before ? before->reach : 0);
    if (statics_find_described(module, scope, address, &found))
        return found;
    found.has_origin = symbol;
    found.origin = symbol ? symbol->start : 0;
    found.variable = symbol               ? of_symbol(module, scope, symbol)
                     : scope == SCOPE_TLS ? catalog_unnamed(module->catalog, scope)
                                          : of_section(module, address, &found);
    return found;
}

data_extent statics_find(module_data *module, variables_scope scope, uint64_t address)
{
    data_extent *recent = &index_of(module, scope)->recent[address / RECENT_GRAIN % RECENT_COUNT];
    if (address < recent->low || address >= recent->high)
        *recent = search(module, scope, address);
    return *recent;
}

void statics_free(struct statics *all)
{
    if (!all)
        return;
    array_free(&all->described);
    array_free(&all->globals.described);
    array_free(&all->globals.symbols);
    array_free(&all->thread_locals.described);
    array_free(&all->thread_locals.symbols);
    free(all);
}
