#include "capture/unwind/eh_frame.h"

#include "capture/unwind/dwarf_numbers.h"

enum { FORMAT_MASK = 0x0f };

/* Bounds the time that one lookup can take, to a few milliseconds. The longest entries in compilers
 * and browsers have some tens of kilobytes. */
enum { MAX_ENTRY_BYTES = 1 << 20 };

decoder eh_frame_bytes_at(const module *in, uint64_t address)
{
    if (!memory_range_holds(in->tables, address, 1))
        return (decoder){.failed = true};
    const uint8_t *bytes = in->tables.bytes;
    return (decoder){bytes + (address - in->tables.start), bytes + in->tables.size, false};
}

static uint64_t read_number(decoder *bytes, uint8_t encoding)
{
    switch (encoding & FORMAT_MASK) {
    case DW_EH_PE_uleb128:
        return decode_number(bytes);
    case DW_EH_PE_sleb128:
        return (uint64_t)dwarf_signed_leb128(bytes);
    case DW_EH_PE_udata2:
        return dwarf_unsigned(bytes, 2);
    case DW_EH_PE_sdata2:
        return (uint64_t)dwarf_signed(bytes, 2);
    case DW_EH_PE_udata4:
        return dwarf_unsigned(bytes, 4);
    case DW_EH_PE_sdata4:
        return (uint64_t)dwarf_signed(bytes, 4);
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return dwarf_unsigned(bytes, 8);
    default:
        bytes->failed = true;
        return 0;
    }
}

uint64_t eh_frame_read_address(const module *in, decoder *bytes, uint8_t encoding)
{
    uint64_t place = eh_frame_address_of(in, bytes->at), number = read_number(bytes, encoding);
    if ((encoding & ~FORMAT_MASK) == DW_EH_PE_pcrel)
        return place + number;
    bytes->failed |= (encoding & ~FORMAT_MASK) != DW_EH_PE_absptr;
    return number + (in->has_file_tables ? in->bias : 0); /* The loader has not relocated those. */
}

/* What follows the length of the CIE or FDE at `address`. */
static decoder open_entry(const module *in, uint64_t address)
{
    decoder bytes = eh_frame_bytes_at(in, address);
    uint64_t length = dwarf_unsigned(&bytes, 4);
    if (bytes.failed || length > MAX_ENTRY_BYTES || length > (uint64_t)(bytes.end - bytes.at))
        return (decoder){.failed = true};
    return (decoder){bytes.at, bytes.at + length, false};
}

/* Each of the letters after the 'z' announces a field of `data`, or a property of the code. */
static bool read_augmentation(const uint8_t *letters, decoder data, eh_frame_entry *entry)
{
    for (; *letters; letters++) {
        if (*letters == 'R')
            entry->address_encoding = (uint8_t)dwarf_unsigned(&data, 1);
        else if (*letters == 'S')
            entry->is_signal_frame = true;
        else if (*letters == 'P') /* The personality routine and 'L' serve exceptions only. */
            read_number(&data, (uint8_t)dwarf_unsigned(&data, 1));
        else if (*letters == 'L')
            dwarf_unsigned(&data, 1);
        else if (*letters != 'B' && *letters != 'G') /* Arm's second key, and its memory tags. */
            return false;
    }
    return !data.failed;
}

static bool read_cie(decoder cie, eh_frame_entry *entry, bool *has_augmentation)
{
    uint64_t id = dwarf_unsigned(&cie, 4), version = dwarf_unsigned(&cie, 1);
    const uint8_t *letters = cie.at;
    while (dwarf_unsigned(&cie, 1))
        continue;
    if (version == 4) /* Of .debug_frame. It gives the sizes of an address and of a segment. */
        dwarf_unsigned(&cie, 2);
    entry->code_alignment = decode_number(&cie);
    entry->data_alignment = dwarf_signed_leb128(&cie);
    entry->return_column = version == 1 ? dwarf_unsigned(&cie, 1) : decode_number(&cie);
    if (cie.failed || id != 0 || (version != 1 && version != 3 && version != 4))
        return false;

    entry->address_encoding = DW_EH_PE_absptr;
    entry->is_signal_frame = false;
    *has_augmentation = *letters;
    if (*letters &&
        (*letters != 'z' || !read_augmentation(letters + 1, decode_string(&cie), entry)))
        return false;
    entry->initial_instructions = cie;
    return !cie.failed;
}

bool eh_frame_read_entry(const module *in, uint64_t address, eh_frame_entry *entry)
{
    decoder fde = open_entry(in, address);
    uint64_t cie_address = address + 4 - dwarf_unsigned(&fde, 4);
    bool has_augmentation;
    if (fde.failed || !read_cie(open_entry(in, cie_address), entry, &has_augmentation))
        return false;
    entry->start = eh_frame_read_address(in, &fde, entry->address_encoding);
    entry->end = entry->start + read_number(&fde, entry->address_encoding);
    if (has_augmentation)
        decode_string(&fde);
    entry->instructions = fde;
    return !fde.failed;
}

/* Returns the index's rows, or NULL. */
static const uint8_t *open_index(const module *in, uint64_t *count)
{
    decoder header = eh_frame_bytes_at(in, in->eh_frame_header);
    uint64_t version = dwarf_unsigned(&header, 1);
    uint8_t section_encoding = (uint8_t)dwarf_unsigned(&header, 1);
    uint8_t count_encoding = (uint8_t)dwarf_unsigned(&header, 1);
    uint8_t row_encoding = (uint8_t)dwarf_unsigned(&header, 1);
    read_number(&header, section_encoding);
    *count = read_number(&header, count_encoding);
    bool is_usable = !header.failed && version == 1 && row_encoding == EH_FRAME_INDEX_ENCODING &&
                     *count <= (size_t)(header.end - header.at) / sizeof(eh_frame_index_row);
    return is_usable ? header.at : NULL;
}

bool eh_frame_has_index(const module *in)
{
    return open_index(in, &(uint64_t){0});
}

static eh_frame_index_row row_at(const uint8_t *rows, uint64_t number)
{
    eh_frame_index_row row;
    __builtin_memcpy(&row, rows + number * sizeof row, sizeof row);
    return row;
}

/* How many rows start at or before `offset`. */
static uint64_t count_rows_up_to(const uint8_t *rows, uint64_t count, int64_t offset)
{
    uint64_t low = 0, high = count;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (row_at(rows, middle).code <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool no_entry_between(eh_frame_entry *entry, uint64_t start, uint64_t end)
{
    entry->start = start;
    entry->end = end;
    return false;
}

bool eh_frame_find(const module *in, uint64_t address, eh_frame_entry *entry)
{
    uint64_t count, header = in->eh_frame_header;
    const uint8_t *rows = open_index(in, &count);
    if (!rows)
        return no_entry_between(entry, 0, UINT64_MAX);

    uint64_t before = count_rows_up_to(rows, count, (int64_t)(address - header));
    uint64_t next = before < count ? header + (uint64_t)row_at(rows, before).code : UINT64_MAX;
    if (!before)
        return no_entry_between(entry, 0, next);
    if (!eh_frame_read_entry(in, header + (uint64_t)row_at(rows, before - 1).entry, entry) ||
        address < entry->start)
        return no_entry_between(entry, address, address + 1);
    return address < entry->end || no_entry_between(entry, entry->end, next);
}
