#include "symbols/unwind_entries.h"

#include <dwarf.h>

enum { FORMAT_BITS = 0x0f, BASE_BITS = 0x70, SIGNED_BIT = 0x08 };

/* A value in one of the DW_EH_PE formats, with no base added. */
static uint64_t decode_pointer(decoder *in, uint8_t encoding)
{
    static const uint8_t sizes[8] = {
        [DW_EH_PE_absptr] = 8, [DW_EH_PE_udata2] = 2, [DW_EH_PE_udata4] = 4, [DW_EH_PE_udata8] = 8};
    size_t size = sizes[encoding & FORMAT_BITS & ~SIGNED_BIT];
    if (!size)
        return decode_number(in);
    unsigned unused = 64 - 8 * size;
    uint64_t value = bytes_integer(in, size);
    return encoding & SIGNED_BIT ? (uint64_t)((int64_t)(value << unused) >> unused) : value;
}

/* How the entries that share this common entry write their addresses. */
static uint8_t address_encoding(decoder in)
{
    size_t offset_size;
    decoder common = bytes_record(&in, &offset_size);
    bytes_take(&common, 4);
    uint64_t version = bytes_integer(&common, 1);
    const char *augmentation = bytes_string(&common);
    if (*augmentation != 'z')
        return DW_EH_PE_absptr;

    decode_number(&common);                                            /* The code alignment. */
    decode_number(&common);                                            /* The data alignment. */
    version == 1 ? bytes_integer(&common, 1) : decode_number(&common); /* The return column. */
    decoder data = decode_string(&common);
    while (*++augmentation) {
        if (*augmentation == 'R')
            return bytes_integer(&data, 1);
        if (*augmentation == 'P')
            decode_pointer(&data, bytes_integer(&data, 1));
        else if (*augmentation == 'L')
            bytes_take(&data, 1);
    }
    return DW_EH_PE_absptr;
}

span_list unwind_entries_read(elf_file *file)
{
    span_list entries = {0};
    elf_section *section = elf_file_section(file, ".eh_frame");
    const decoder whole = elf_file_read(file, section);
    uint64_t last_common = UINT64_MAX;
    uint8_t encoding = DW_EH_PE_absptr;

    for (decoder in = whole; bytes_left(in);) {
        size_t offset_size;
        decoder entry = bytes_record(&in, &offset_size);
        uint64_t offset = (uint64_t)(entry.at - whole.at), back = bytes_integer(&entry, 4);
        if (!back || back > offset)
            continue;
        if (offset - back != last_common) {
            last_common = offset - back;
            encoding = address_encoding(bytes_from(whole, last_common));
        }
        uint64_t start = decode_pointer(&entry, encoding), size = decode_pointer(&entry, encoding);
        if ((encoding & BASE_BITS) == DW_EH_PE_pcrel)
            start += section->header.sh_addr + offset + 4;
        if (!entry.failed)
            spans_add(&entries, start, start + size, 0);
    }
    spans_sort(&entries);
    return entries;
}
