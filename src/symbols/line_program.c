#include "symbols/line_program.h"

#include <dwarf.h>

typedef struct {
    uint64_t address;
    uint32_t file, line;
} line_row;

typedef struct {
    uint8_t instruction_size, line_range, opcode_base;
    int8_t line_base;
    decoder operand_counts; /* Of the standard opcodes, from 1. */

    line_row now, last;
    bool has_last, is_discarded;
    uint64_t first_code;
    span_list *rows;
} line_machine;

static const line_row first_row = {.file = 1, .line = 1};

uint64_t line_program_first_file(decoder program)
{
    size_t offset_size;
    return bytes_integer_at(bytes_record(&program, &offset_size), 0, 2) < 5;
}

/* Gives the opcodes. */
static decoder read_header(line_machine *machine, decoder program)
{
    size_t offset_size;
    decoder in = bytes_record(&program, &offset_size);
    uint64_t version = bytes_integer(&in, 2);
    bytes_take(&in, version >= 5 ? 2 : 0); /* The sizes of an address and a segment. */
    decoder header = bytes_take(&in, bytes_integer(&in, offset_size));
    machine->instruction_size = bytes_integer(&header, 1);
    bytes_take(&header, version >= 4 ? 2 : 1); /* Operations an instruction; the default is_stmt. */
    machine->line_base = (int8_t)bytes_integer(&header, 1);
    machine->line_range = bytes_integer(&header, 1);
    machine->opcode_base = bytes_integer(&header, 1);
    machine->operand_counts = header;
    in.failed |= header.failed || !machine->line_range;
    return in;
}

/* Each row holds up to the next, so the last of several at one address is the one that counts. */
static void add_row(line_machine *machine)
{
    line_row last = machine->last, now = machine->now;
    if (!machine->has_last)
        machine->is_discarded = now.address < machine->first_code || now.address > INT64_MAX;
    else if (!machine->is_discarded)
        spans_add(machine->rows, last.address, now.address, (uint64_t)last.file << 32 | last.line);
    machine->last = now;
    machine->has_last = true;
}

static void run_extended(line_machine *machine, decoder operation)
{
    uint64_t opcode = bytes_integer(&operation, 1);
    if (opcode == DW_LNE_set_address) {
        machine->now.address = bytes_integer(&operation, 8);
    } else if (opcode == DW_LNE_end_sequence) {
        add_row(machine);
        machine->now = first_row;
        machine->has_last = false;
    }
}

static void advance(line_machine *machine, uint64_t instructions)
{
    machine->now.address += instructions * machine->instruction_size;
}

static void run_standard(line_machine *machine, uint8_t opcode, decoder *in)
{
    switch (opcode) {
    case DW_LNS_copy:
        add_row(machine);
        break;
    case DW_LNS_advance_pc:
        advance(machine, decode_number(in));
        break;
    case DW_LNS_advance_line:
        machine->now.line += bytes_signed(in);
        break;
    case DW_LNS_set_file:
        machine->now.file = decode_number(in);
        break;
    case DW_LNS_const_add_pc:
        advance(machine, (UINT8_MAX - machine->opcode_base) / machine->line_range);
        break;
    case DW_LNS_fixed_advance_pc:
        machine->now.address += bytes_integer(in, 2);
        break;
    default:
        for (uint64_t left = bytes_integer_at(machine->operand_counts, opcode - 1, 1); left; left--)
            decode_number(in);
    }
}

bool line_program_run(decoder program, uint64_t first_code, span_list *rows)
{
    line_machine machine = {.now = first_row, .first_code = first_code, .rows = rows};
    decoder in = read_header(&machine, program);
    while (!in.failed && bytes_left(in)) {
        uint8_t opcode = *in.at++;
        if (!opcode) {
            run_extended(&machine, decode_string(&in));
        } else if (opcode < machine.opcode_base) {
            run_standard(&machine, opcode, &in);
        } else {
            unsigned special = opcode - machine.opcode_base;
            advance(&machine, special / machine.line_range);
            machine.now.line += machine.line_base + special % machine.line_range;
            add_row(&machine);
        }
    }
    return !in.failed;
}

/* Gives a number's value, and skips anything else. */
static uint64_t read_form(decoder *in, uint64_t form, size_t offset_size)
{
    switch (form) {
    case DW_FORM_udata:
        return decode_number(in);
    case DW_FORM_data1:
        return bytes_integer(in, 1);
    case DW_FORM_data2:
        return bytes_integer(in, 2);
    case DW_FORM_data4:
        return bytes_integer(in, 4);
    case DW_FORM_data8:
        return bytes_integer(in, 8);
    case DW_FORM_data16:
        return bytes_left(bytes_take(in, 16));
    case DW_FORM_strp:
    case DW_FORM_line_strp:
        return bytes_integer(in, offset_size);
    case DW_FORM_string:
        return strlen(bytes_string(in));
    case DW_FORM_block:
        return bytes_left(decode_string(in));
    default:
        in->failed = true;
        return 0;
    }
}

/* Gives how many entries the table has. */
static uint64_t check_table(decoder *in, size_t offset_size, uint64_t directories)
{
    uint64_t columns = bytes_integer(in, 1);
    decoder formats = *in;
    for (uint64_t i = 0; i < 2 * columns; i++)
        decode_number(in);
    uint64_t count = decode_number(in);
    for (uint64_t entry = 0; entry < count && !in->failed; entry++) {
        decoder format = formats;
        bool has_name = false, is_listed = true;
        for (uint64_t i = 0; i < columns; i++) {
            uint64_t content = decode_number(&format);
            uint64_t value = read_form(in, decode_number(&format), offset_size);
            has_name |= content == DW_LNCT_path;
            is_listed &= content != DW_LNCT_directory_index || value < directories;
        }
        in->failed |= !has_name || !is_listed;
    }
    return count;
}

bool line_program_has_sound_files(decoder program)
{
    size_t offset_size;
    if (bytes_integer_at(bytes_record(&(decoder){program.at, program.end, false}, &offset_size), 0,
                         2) < 5)
        return true;
    line_machine machine = {0};
    read_header(&machine, program);
    decoder tables = bytes_from(machine.operand_counts, machine.opcode_base - 1);
    uint64_t directories = check_table(&tables, offset_size, 0);
    check_table(&tables, offset_size, directories);
    return !tables.failed;
}
