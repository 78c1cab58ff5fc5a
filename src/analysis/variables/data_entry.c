#include "analysis/variables/data_entry.h"

#include "base/macros.h"
#include "symbols/debug_lines.h"
#include "symbols/demangle.h"

static const entry_row rows[] = {
    {DW_AT_name, DATA_NAME},
    {DW_AT_linkage_name, DATA_LINKAGE_NAME},
    {DW_AT_abstract_origin, DATA_ORIGIN},
    {DW_AT_specification, DATA_ORIGIN},
    {DW_AT_decl_file, DATA_FILE},
    {DW_AT_decl_line, DATA_LINE},
    {DW_AT_type, DATA_TYPE},
    {DW_AT_location, DATA_LOCATION},
    {DW_AT_data_member_location, DATA_LOCATION},
    {DW_AT_frame_base, DATA_LOCATION},
    {DW_AT_declaration, DATA_IS_DECLARATION},
    {DW_AT_byte_size, DATA_SIZE},
    {DW_AT_alignment, DATA_ALIGNMENT},
    {DW_AT_encoding, DATA_ENCODING},
    {DW_AT_bit_size, DATA_BIT_COUNT},
    {DW_AT_data_bit_offset, DATA_FIRST_BIT},
    {DW_AT_bit_offset, DATA_BITS_FROM_TOP},
    {DW_AT_lower_bound, DATA_LOWER_BOUND},
    {DW_AT_upper_bound, DATA_UPPER_BOUND},
    {DW_AT_count, DATA_COUNT},
    {DW_AT_data_location, DATA_DESCRIPTOR},
    {DW_AT_language, DATA_LANGUAGE},
    {DW_AT_loclists_base, DATA_LOCATION_LISTS_BASE},
};

void data_entry_read(debug_unit *unit, Dwarf_Die die, data_entry *entry)
{
    Dwarf_Off offset = 0;
    dwarf_dieoffset(die, &offset, LIBDWARF_QUIET);
    *entry = (data_entry){.place = {unit, offset}};
    dwarf_tag(die, &entry->tag, LIBDWARF_QUIET);
    debug_entry_read_rows(unit->session, die, rows, COUNT_OF(rows), entry->fields);
}

void data_entry_read_at(entry_place place, data_entry *entry)
{
    Dwarf_Die die = place.unit ? debug_unit_die(place) : NULL;
    *entry = (data_entry){0};
    if (!die)
        return;
    data_entry_read(place.unit, die, entry);
    dwarf_dealloc_die(die);
}

entry_place data_entry_follow(const data_entry *entry, data_field field)
{
    return entry->tag ? debug_unit_follow(entry->place.unit, entry->fields[field])
                      : (entry_place){0};
}

static const char *string_of(entry_value value)
{
    return value.kind == VALUE_STRING && *value.string ? value.string : NULL;
}

data_declaration data_entry_declaration(entry_place place)
{
    data_declaration result = {0};
    data_entry entry;
    for (int hops = 0; hops < MAX_ENTRY_DEPTH && place.unit; hops++) {
        data_entry_read_at(place, &entry);
        if (!entry.tag)
            break;
        result.name = result.name ?: string_of(entry.fields[DATA_NAME]);
        result.linkage_name = result.linkage_name ?: string_of(entry.fields[DATA_LINKAGE_NAME]);
        result.file = result.file ?: debug_lines_file(place.unit, entry.fields[DATA_FILE]);
        result.line = result.line ?: entry.fields[DATA_LINE].number;
        if (!result.type.unit)
            result.type = data_entry_follow(&entry, DATA_TYPE);
        place = data_entry_follow(&entry, DATA_ORIGIN);
    }
    return result;
}

const char *data_declaration_function(const data_declaration *declared, arena *memory)
{
    return declared->linkage_name ? demangle(memory, declared->linkage_name) : declared->name;
}
