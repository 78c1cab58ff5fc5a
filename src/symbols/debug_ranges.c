#include "symbols/debug_ranges.h"

typedef struct {
    span_list *spans;
    const unit_list *list;
    uint64_t value;
} range_sink;

static void add(const range_sink *sink, uint64_t start, uint64_t end)
{
    if (start >= sink->list->first_code)
        spans_add(sink->spans, start, end, sink->value);
}

/* .debug_ranges, before DWARF 5. */
static void add_pairs(const range_sink *sink, decoder in, uint64_t base)
{
    for (;;) {
        uint64_t start = bytes_integer(&in, 8), end = bytes_integer(&in, 8);
        if (in.failed || (!start && !end))
            return;
        if (start == UINT64_MAX)
            base = end;
        else
            add(sink, base + start, base + end);
    }
}

typedef enum { NO_OPERAND, OPERAND_ADDRESS, OPERAND_INDEX, OPERAND_OFFSET, OPERAND_LENGTH } operand;

/* An entry with one operand sets the base address. */
static const operand operands[][2] = {
    [DW_RLE_base_addressx] = {OPERAND_INDEX},
    [DW_RLE_startx_endx] = {OPERAND_INDEX, OPERAND_INDEX},
    [DW_RLE_startx_length] = {OPERAND_INDEX, OPERAND_LENGTH},
    [DW_RLE_offset_pair] = {OPERAND_OFFSET, OPERAND_OFFSET},
    [DW_RLE_base_address] = {OPERAND_ADDRESS},
    [DW_RLE_start_end] = {OPERAND_ADDRESS, OPERAND_ADDRESS},
    [DW_RLE_start_length] = {OPERAND_ADDRESS, OPERAND_LENGTH},
};

static uint64_t decode_operand(decoder *in, operand kind, const debug_unit *unit, uint64_t from)
{
    if (kind == OPERAND_ADDRESS)
        return bytes_integer(in, 8);
    uint64_t number = decode_number(in);
    return kind == OPERAND_INDEX
               ? debug_unit_address(unit, (entry_value){.kind = VALUE_INDEX, .number = number})
               : from + number;
}

/* .debug_rnglists. */
static void add_list(const range_sink *sink, decoder in, const debug_unit *unit)
{
    uint64_t base = unit->base_address, type;
    while ((type = bytes_integer(&in, 1)) != DW_RLE_end_of_list && type <= DW_RLE_start_length) {
        const operand *kinds = operands[type];
        uint64_t start = decode_operand(&in, kinds[0], unit, base);
        if (kinds[1] == NO_OPERAND)
            base = start;
        else
            add(sink, start,
                decode_operand(&in, kinds[1], unit, kinds[1] == OPERAND_LENGTH ? start : base));
    }
}

void debug_ranges_add(span_list *spans, const debug_unit *unit, const debug_entry *entry,
                      uint64_t value)
{
    range_sink sink = {spans, unit->list, value};
    entry_value ranges = entry->fields[ENTRY_RANGES], high = entry->fields[ENTRY_HIGH_ADDRESS];
    if (ranges.kind == VALUE_ABSENT) {
        uint64_t start = debug_unit_address(unit, entry->fields[ENTRY_LOW_ADDRESS]);
        add(&sink, start,
            high.kind == VALUE_NUMBER ? start + high.number : debug_unit_address(unit, high));
        return;
    }
    uint64_t offset = ranges.number, table = unit->range_lists_base;
    if (ranges.kind == VALUE_INDEX)
        offset = table + bytes_integer_at(unit->range_lists, table + offset * unit->offset_size,
                                          unit->offset_size);
    if (unit->version >= 5)
        add_list(&sink, bytes_from(unit->range_lists, offset), unit);
    else
        add_pairs(&sink, bytes_from(unit->range_lists, offset), unit->base_address);
}

void debug_ranges_add_index(span_list *spans, const unit_list *list)
{
    decoder in = elf_file_read(list->file, elf_file_section(list->file, ".debug_aranges"));
    while (bytes_left(in)) {
        size_t offset_size;
        decoder set = bytes_record(&in, &offset_size);
        range_sink sink = {spans, list, bytes_integer_at(set, 2, offset_size)};
        /* The pairs start 16 or 32 bytes into the set, counting its length field. */
        bytes_take(&set, offset_size == 4 ? 12 : 20);
        while (bytes_left(set)) {
            uint64_t start = bytes_integer(&set, 8);
            add(&sink, start, start + bytes_integer(&set, 8));
        }
    }
}
