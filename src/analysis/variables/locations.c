#include "analysis/variables/locations.h"

static uint64_t decode_index(decoder *in, const debug_unit *unit)
{
    return debug_unit_address(unit, (entry_value){VALUE_INDEX, .number = decode_number(in)});
}

/* Passes over the operands of an operation whose result is of no use. Where their length is not
 * known, it gives up on the pieces that follow. */
static void skip_operands(decoder *in, uint8_t operation)
{
    switch (operation) {
    case DW_OP_deref:
    case DW_OP_dup ... DW_OP_over:
    case DW_OP_swap ... DW_OP_plus:
    case DW_OP_shl ... DW_OP_xor:
    case DW_OP_lit0 ... DW_OP_lit31:
    case DW_OP_stack_value:
        break;
    case DW_OP_const1u ... DW_OP_const8s:
        bytes_take(in, 1U << (operation - DW_OP_const1u) / 2);
        break;
    case DW_OP_constu ... DW_OP_consts:
    case DW_OP_plus_uconst:
    case DW_OP_breg0 ... DW_OP_breg31:
        decode_number(in);
        break;
    case DW_OP_implicit_value:
    case DW_OP_entry_value:
    case DW_OP_GNU_entry_value:
        decode_string(in);
        break;
    default:
        bytes_take(in, UINT64_MAX);
    }
}

/* Reads the operation that starts a piece. A constant is AT_UNKNOWN, with its value. */
static void read_first(decoder *in, uint8_t operation, const debug_unit *unit, data_location *piece)
{
    switch (operation) {
    case DW_OP_addr:
    case DW_OP_const8u:
        piece->kind = operation == DW_OP_addr ? AT_ADDRESS : AT_UNKNOWN;
        piece->offset = bytes_integer(in, 8);
        break;
    case DW_OP_const4u:
        piece->offset = bytes_integer(in, 4);
        break;
    case DW_OP_addrx:
    case DW_OP_GNU_addr_index:
        piece->kind = AT_ADDRESS;
        piece->offset = decode_index(in, unit);
        break;
    case DW_OP_constx:
    case DW_OP_GNU_const_index:
        piece->offset = decode_index(in, unit);
        break;
    case DW_OP_fbreg:
        piece->kind = AT_FRAME_BASE;
        piece->offset = bytes_signed(in);
        break;
    case DW_OP_call_frame_cfa:
        piece->kind = AT_CALL_FRAME;
        break;
    case DW_OP_breg0 ... DW_OP_breg31:
        piece->kind = AT_POINTED;
        piece->dwarf_register = operation - DW_OP_breg0;
        piece->offset = bytes_signed(in);
        break;
    case DW_OP_reg0 ... DW_OP_reg31:
    case DW_OP_regx:
        piece->kind = AT_REGISTER;
        piece->dwarf_register =
            operation == DW_OP_regx ? decode_number(in) : (uint64_t)operation - DW_OP_reg0;
        break;
    default:
        skip_operands(in, operation);
    }
}

static void read_next(decoder *in, uint8_t operation, bool is_second, data_location *piece)
{
    if (is_second &&
        (operation == DW_OP_form_tls_address || operation == DW_OP_GNU_push_tls_address)) {
        piece->kind = AT_THREAD;
    } else if (is_second && operation == DW_OP_deref) {
        piece->is_indirect = true;
    } else if (operation == DW_OP_plus_uconst && !piece->is_indirect) {
        piece->offset += decode_number(in);
    } else if (operation == DW_OP_stack_value && piece->kind == AT_POINTED && !piece->is_indirect) {
        piece->kind = AT_REGISTER;
    } else {
        piece->kind = AT_UNKNOWN;
        skip_operands(in, operation);
    }
}

static void read_expression(decoder in, const debug_unit *unit, uint64_t start, uint64_t end,
                            location_list *found)
{
    for (uint64_t piece_start = 0; bytes_left(in);) {
        data_location piece = {start, end, .piece_start = piece_start};
        for (unsigned count = 0; bytes_left(in); count++) {
            uint8_t operation = bytes_integer(&in, 1);
            if (operation == DW_OP_piece) {
                piece_start += piece.piece_size = decode_number(&in);
                break;
            }
            count ? read_next(&in, operation, count == 1, &piece)
                  : read_first(&in, operation, unit, &piece);
        }
        if (piece.kind && !in.failed)
            array_push(found, piece);
    }
}

/* .debug_loc, before DWARF 5. */
static void read_pairs(decoder in, const debug_unit *unit, location_list *found)
{
    for (uint64_t base = unit->base_address;;) {
        uint64_t start = bytes_integer(&in, 8), end = bytes_integer(&in, 8);
        if (in.failed || (!start && !end))
            return;
        if (start == UINT64_MAX)
            base = end;
        else
            read_expression(bytes_take(&in, bytes_integer(&in, 2)), unit, base + start, base + end,
                            found);
    }
}

/* .debug_loclists, and its forerunner in split units of DWARF 4, where lengths have fixed sizes. */
static void read_list(decoder in, const debug_unit *unit, location_list *found)
{
    bool is_forerunner = unit->version < 5;
    uint64_t base = unit->base_address, type;
    while ((type = bytes_integer(&in, 1)) != DW_LLE_end_of_list && type <= DW_LLE_start_length) {
        uint64_t start = type <= DW_LLE_startx_length      ? decode_index(&in, unit)
                         : type == DW_LLE_offset_pair      ? base + decode_number(&in)
                         : type == DW_LLE_default_location ? 0
                                                           : bytes_integer(&in, 8);
        if (type == DW_LLE_base_addressx || type == DW_LLE_base_address) {
            base = start;
            continue;
        }
        uint64_t end = type == DW_LLE_startx_endx        ? decode_index(&in, unit)
                       : type == DW_LLE_offset_pair      ? base + decode_number(&in)
                       : type == DW_LLE_start_end        ? bytes_integer(&in, 8)
                       : type == DW_LLE_default_location ? 0
                       : is_forerunner                   ? start + bytes_integer(&in, 4)
                                                         : start + decode_number(&in);
        decoder bytes = is_forerunner ? bytes_take(&in, bytes_integer(&in, 2)) : decode_string(&in);
        read_expression(bytes, unit, start, end, found);
    }
}

static decoder list_at(debug_unit *unit, entry_value value)
{
    elf_file *file = unit->list->file;
    const char *name = unit->version >= 5 ? ".debug_loclists" : ".debug_loc";
    decoder lists = unit->skeleton ? unit->split_location_lists
                                   : elf_file_read(file, elf_file_section(file, name));
    if (value.kind != VALUE_INDEX)
        return bytes_from(lists, value.number);
    data_entry root;
    data_entry_read(unit, unit->root, &root);
    /* A split unit's range lists have a header of the same size. */
    uint64_t table =
        unit->skeleton ? unit->range_lists_base : root.fields[DATA_LOCATION_LISTS_BASE].number;
    return bytes_from(lists,
                      table + bytes_integer_at(lists, table + value.number * unit->offset_size,
                                               unit->offset_size));
}

void locations_read(const data_entry *entry, location_list *found)
{
    debug_unit *unit = entry->place.unit;
    entry_value value = entry->fields[DATA_LOCATION];
    if (value.kind == VALUE_BLOCK)
        read_expression(bytes_at(value.string, value.number), unit, 0, UINT64_MAX, found);
    else if (value.kind && (unit->version >= 5 || unit->skeleton))
        read_list(list_at(unit, value), unit, found);
    else if (value.kind)
        read_pairs(list_at(unit, value), unit, found);
}
