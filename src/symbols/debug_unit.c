#include "symbols/debug_unit.h"

enum { LONGEST_LENGTH_FIELD = 12 };

static decoder read_section(const unit_list *list, const char *name)
{
    return elf_file_read(list->file, elf_file_section(list->file, name));
}

/* The record at an offset, with its length field. The section is inflated only that far. */
static decoder read_record(const unit_list *list, const char *name, uint64_t offset)
{
    elf_section *section = elf_file_section(list->file, name);
    decoder record =
        bytes_from(elf_file_read_start(list->file, section, offset + LONGEST_LENGTH_FIELD), offset);
    if (!bytes_left(record))
        return record;
    decoder rest = record;
    size_t offset_size;
    bytes_record(&rest, &offset_size);
    record.end = rest.at;
    if (!rest.failed &&
        bytes_left(elf_file_read_start(list->file, section, offset + bytes_left(record))))
        return record;
    list->file->is_damaged = true;
    return (decoder){0};
}

static bool list_next_unit(unit_list *list)
{
    uint64_t start = list->listed_end;
    decoder bytes = read_record(list, ".debug_info", start);
    if (!bytes_left(bytes))
        return false;
    debug_unit *unit = arena_allocate(&list->memory, 1, sizeof *unit);
    *unit = (debug_unit){.list = list, .offset = start, .bytes = bytes};
    list->listed_end += bytes_left(bytes);
    spans_add(&list->by_offset, start, list->listed_end, list->units.count);
    array_push(&list->units, unit);
    return true;
}

debug_unit *debug_unit_at(unit_list *list, uint64_t offset)
{
    while (offset >= list->listed_end)
        if (!list_next_unit(list))
            return NULL;
    return list->units.items[spans_before(&list->by_offset, offset)->value];
}

/* Gives the offset of the root entry, or 0 for a unit that describes no code. */
static uint64_t read_header(debug_unit *unit, decoder bytes)
{
    const uint8_t *start = bytes.at;
    decoder header = bytes_record(&bytes, &unit->offset_size);
    unit->version = bytes_integer(&header, 2);
    uint64_t type = unit->version >= 5 ? bytes_integer(&header, 1) : DW_UT_compile;
    bytes_take(&header, 1 + unit->offset_size); /* The address size and the abbreviations. */
    if (type == DW_UT_skeleton || type == DW_UT_split_compile)
        unit->split_id = bytes_integer(&header, 8);
    return header.failed || type == DW_UT_type || type == DW_UT_split_type
               ? 0
               : (uint64_t)(header.at - start);
}

static bool open_root(debug_unit *unit, const libdwarf_sections *sections, decoder shared_strings,
                      uint64_t root_offset)
{
    unit->session = libdwarf_open(sections, shared_strings);
    if (unit->session && dwarf_offdie_b(libdwarf_handle(unit->session), root_offset, true,
                                        &unit->root, LIBDWARF_QUIET) != DW_DLV_OK) {
        libdwarf_close(unit->session);
        unit->session = NULL;
    }
    if (!unit->session)
        return false;
    debug_entry_read(unit->session, unit->root, &unit->entry);
    if (unit->version < 5)
        unit->split_id = unit->entry.fields[ENTRY_SPLIT_ID].number;
    return true;
}

bool debug_unit_open(debug_unit *unit)
{
    if (unit->was_opened)
        return unit->session;
    unit->was_opened = true;

    unit_list *list = unit->list;
    libdwarf_sections sections = {.bytes[LIBDWARF_INFO] = unit->bytes};
    for (libdwarf_section which = LIBDWARF_INFO + 1; which < LIBDWARF_SECTION_COUNT; which++)
        sections.bytes[which] = elf_file_read_start(
            list->file, elf_file_section(list->file, libdwarf_section_name(which, false)),
            which == LIBDWARF_LINE ? 0 : UINT64_MAX);
    decoder shared_strings = list->shared ? read_section(list->shared, ".debug_str") : (decoder){0};

    uint64_t root_offset = read_header(unit, sections.bytes[LIBDWARF_INFO]);
    if (!root_offset)
        return false;
    if (!open_root(unit, &sections, shared_strings, root_offset)) {
        list->file->is_damaged = true;
        return false;
    }
    const entry_value *fields = unit->entry.fields;
    unit->addresses =
        bytes_from(sections.bytes[LIBDWARF_ADDR], fields[ENTRY_ADDRESSES_BASE].number);
    unit->range_lists =
        read_section(list, unit->version >= 5 ? ".debug_rnglists" : ".debug_ranges");
    unit->range_lists_base = fields[ENTRY_RANGE_LISTS_BASE].number;
    unit->base_address = debug_unit_address(unit, fields[ENTRY_LOW_ADDRESS]);
    return true;
}

bool debug_unit_open_split(debug_unit *unit, libdwarf_sections *sections, decoder range_lists)
{
    unit->was_opened = true;
    uint64_t root_offset = 0;
    for (decoder rest = sections->bytes[LIBDWARF_INFO]; !root_offset && bytes_left(rest);) {
        decoder bytes = rest;
        bytes_record(&rest, &unit->offset_size);
        bytes.end = rest.at;
        sections->bytes[LIBDWARF_INFO] = bytes;
        root_offset = read_header(unit, bytes);
    }
    if (!root_offset || !open_root(unit, sections, (decoder){0}, root_offset))
        return false;

    const debug_unit *skeleton = unit->skeleton;
    unit->addresses = skeleton->addresses;
    unit->base_address = skeleton->base_address;
    unit->range_lists_base = unit->offset_size == 4 ? 12 : 20; /* Just past the header. */
    unit->range_lists = unit->version >= 5
                            ? range_lists
                            : bytes_from(skeleton->range_lists,
                                         skeleton->entry.fields[ENTRY_SPLIT_RANGES_BASE].number);
    return true;
}

void debug_unit_close(debug_unit *unit)
{
    libdwarf_close(unit->session);
    unit->session = NULL;
    unit->was_opened = false;
}

decoder debug_unit_line_program(const debug_unit *unit)
{
    entry_value offset = unit->entry.fields[ENTRY_LINES];
    return offset.kind ? read_record(unit->list, ".debug_line", offset.number) : (decoder){0};
}

uint64_t debug_unit_address(const debug_unit *unit, entry_value value)
{
    return value.kind == VALUE_INDEX ? bytes_integer_at(unit->addresses, value.number * 8, 8)
                                     : value.number;
}

entry_place debug_unit_follow(debug_unit *unit, entry_value reference)
{
    if (reference.kind == VALUE_UNIT_REFERENCE ||
        (reference.kind == VALUE_FILE_REFERENCE && unit->skeleton))
        return (entry_place){unit, reference.number};

    unit_list *list = reference.kind == VALUE_FILE_REFERENCE     ? unit->list
                      : reference.kind == VALUE_SHARED_REFERENCE ? unit->list->shared
                                                                 : NULL;
    debug_unit *target = list ? debug_unit_at(list, reference.number) : NULL;
    return (entry_place){target, target ? reference.number - target->offset : 0};
}

Dwarf_Die debug_unit_die(entry_place place)
{
    Dwarf_Die die;
    if (!debug_unit_open(place.unit))
        return NULL;
    if (dwarf_offdie_b(libdwarf_handle(place.unit->session), place.offset, true, &die,
                       LIBDWARF_QUIET) == DW_DLV_OK)
        return die;
    place.unit->list->file->is_damaged = true;
    return NULL;
}

void debug_unit_each_child(debug_unit *unit, Dwarf_Die parent, entry_visitor *visit, void *context)
{
    Dwarf_Die child = NULL, next;
    int status = dwarf_child(parent, &child, LIBDWARF_QUIET);
    for (; status == DW_DLV_OK; child = next) {
        Dwarf_Half tag;
        if (dwarf_tag(child, &tag, LIBDWARF_QUIET) == DW_DLV_OK)
            visit(context, unit, child, tag);
        next = NULL;
        status = libdwarf_next_sibling(unit->session, child, &next);
        dwarf_dealloc_die(child);
    }
    unit->list->file->is_damaged |= status == DW_DLV_ERROR;
}

void debug_unit_each_child_at(entry_place parent, entry_visitor *visit, void *context)
{
    Dwarf_Die die = parent.unit ? debug_unit_die(parent) : NULL;
    if (!die)
        return;
    debug_unit_each_child(parent.unit, die, visit, context);
    dwarf_dealloc_die(die);
}

void debug_unit_free_list(unit_list *list)
{
    array_each(unit, &list->units)
        debug_unit_close(*unit);
    array_free(&list->units);
    array_free(&list->by_offset);
    arena_free(&list->memory);
}
