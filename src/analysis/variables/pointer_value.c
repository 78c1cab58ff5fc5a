#include "analysis/variables/pointer_value.h"

#include "analysis/variables/statics.h"

/* Gives NULL for a local of a library's inlined or instantiated code. */
static const char *users_name(const function_frame *function, const local *each)
{
    const char *file = data_entry_declaration(function->scopes.items[each->scope].function).file;
    return file && module_data_is_system_source(file) ? NULL : each->name;
}

static pointer_value object_of(function_frame *function, uint32_t index, uint64_t offset)
{
    const local *each = locals_describe(function, index);
    return (pointer_value){POINTS_TO_OBJECT, offset, each->type, users_name(function, each)};
}

/* Turns a frame's or a static address into a place in the variable that is there. */
static pointer_value resolve(const pointer_context *context, pointer_value address)
{
    data_extent found = {.high = UINT64_MAX};
    if (address.kind == POINTS_TO_FRAME && context->function) {
        function_frame *function = context->function;
        const local *each = locals_find(function, context->moment, address.offset, &found);
        if (each && found.has_origin)
            return object_of(function, each - function->locals.items,
                             address.offset - found.origin);
    } else if (address.kind == POINTS_TO_STATIC && context->module->files.debug) {
        if (statics_find_described(context->module, SCOPE_GLOBAL, address.offset, &found))
            return (pointer_value){POINTS_TO_OBJECT, address.offset - found.origin, found.type,
                                   found.variable->name};
    }
    return address;
}

static const char *name_of(const pointer_context *context, pointer_value place, const char *path)
{
    if (!place.name || !strcmp(place.name, "this"))
        return place.name && *path == '.' && place.type->name
                   ? arena_format(context->memory, "%s::%s", place.type->name, path + 1)
                   : NULL;
    if (place.kind == POINTS_TO_TYPED && *path == '.')
        return arena_format(context->memory, "%s->%s", place.name, path + 1);
    bool is_element = place.kind == POINTS_TO_TYPED && place.type->kind != TYPE_RECORD;
    return arena_format(context->memory, "%s%s%s", place.name, is_element ? "[]" : "", path);
}

pointer_holder pointer_value_holder(const pointer_context *context, pointer_value address)
{
    pointer_value place = resolve(context, address);
    if (place.kind < POINTS_TO_TYPED || !place.type->size)
        return (pointer_holder){0};
    /* An index that was dropped may have left the offset in another element, or before the first.
     */
    int64_t size = (int64_t)place.type->size;
    uint64_t offset = (uint64_t)(((int64_t)place.offset % size + size) % size);

    char buffer[256];
    text path = TEXT_IN(buffer);
    pointer_holder holder = {.is_in_container =
                                 !data_type_spell(place.type, offset, SPELL_OWNER, &path)};
    data_leaf leaf = data_type_leaf(place.type, offset);
    if (leaf.type && leaf.type->kind == TYPE_POINTER && leaf.start == offset) {
        holder.target = type_reader_target(&context->module->types, leaf.type);
        holder.is_fortran = leaf.type->is_fortran;
    }
    /* A bare "this" says nothing, but its place must still be known for the user's. */
    bool is_whole = place.kind == POINTS_TO_OBJECT && !path.length;
    holder.name = is_whole ? place.name : name_of(context, place, buffer);
    return holder;
}

pointer_holder pointer_value_in_register(const pointer_context *context,
                                         const local_placement *placement)
{
    return pointer_value_holder(
        context, object_of(context->function, placement->local, placement->location.piece_start));
}

static pointer_value through(pointer_holder holder, uint64_t offset)
{
    return holder.target ? (pointer_value){POINTS_TO_TYPED, offset, holder.target, holder.name}
                         : (pointer_value){0};
}

pointer_value pointer_value_of_register(const pointer_context *context, unsigned number)
{
    function_frame *function = context->function;
    pointer_value best = {0};
    if (!function)
        return best;
    array_each(each, &function->elsewhere)
        if (!each->location.is_indirect && each->location.dwarf_register == number &&
            locals_holds(function, each, context->moment.code))
            return object_of(function, each->local,
                             each->location.piece_start - each->location.offset);
    array_each(each, &function->in_registers)
        if (!best.name && each->location.dwarf_register == number &&
            locals_holds(function, each, context->moment.code)) {
            pointer_value value =
                through(pointer_value_in_register(context, each), -each->location.offset);
            best = value.kind && value.type->size ? value : best;
        }
    return best;
}

/* A library reaches its own globals through slots that the loader fills. 0 for any other address.
 */
static uint64_t linked_address(elf_file *file, uint64_t slot)
{
    const elf_section *slots = elf_file_section(file, ".got");
    if (!slots || slot - slots->header.sh_addr >= slots->header.sh_size)
        return 0;
    elf_section *section = elf_file_section(file, ".rela.dyn");
    Elf64_Rela each;
    for (decoder in = elf_file_read(file, section); bytes_left(in) >= sizeof each;) {
        memcpy(&each, bytes_take(&in, sizeof each).at, sizeof each);
        if (each.r_offset != slot)
            continue;
        symbol_table table = symbol_table_view(file, elf_file_linked_section(file, section));
        return symbol_table_entry(&table, ELF64_R_SYM(each.r_info)).st_value +
               (uint64_t)each.r_addend;
    }
    return 0;
}

pointer_value pointer_value_load(const pointer_context *context, pointer_value address)
{
    function_frame *function = context->function;
    uint64_t linked = function && address.kind == POINTS_TO_STATIC
                          ? linked_address(context->module->code.file, address.offset)
                          : 0;
    if (linked)
        return (pointer_value){POINTS_TO_STATIC, .offset = linked};
    if (function && address.kind == POINTS_TO_FRAME)
        array_each(each, &function->elsewhere)
            if (each->address.is_known &&
                frame_address_at(&each->address, MADE_UP_CFA) == address.offset &&
                locals_holds(function, each, context->moment.code))
                return object_of(function, each->local, each->location.piece_start);
    return through(pointer_value_holder(context, address), 0);
}
