/* Finds the entry of a module's .eh_frame that covers an address, through the sorted index in
 * .eh_frame_hdr. The format is in the Linux Standard Base, under "Exception Frames". Nothing
 * outside the module's `tables` is read, whatever they hold. Async-signal-safe. */
#pragma once

#include "capture/unwind/address_space.h"
#include "format/codec.h"

/* An encoding is a format, in its low four bits, and what the number is relative to. */
enum {
    DW_EH_PE_absptr = 0x00,
    DW_EH_PE_uleb128 = 0x01,
    DW_EH_PE_udata2 = 0x02,
    DW_EH_PE_udata4 = 0x03,
    DW_EH_PE_udata8 = 0x04,
    DW_EH_PE_sleb128 = 0x09,
    DW_EH_PE_sdata2 = 0x0a,
    DW_EH_PE_sdata4 = 0x0b,
    DW_EH_PE_sdata8 = 0x0c,
    DW_EH_PE_pcrel = 0x10,
    DW_EH_PE_datarel = 0x30,
    EH_FRAME_INDEX_ENCODING = DW_EH_PE_datarel | DW_EH_PE_sdata4, /* Every linker uses it. */
};

/* A row of the index. Both fields are offsets from the start of .eh_frame_hdr. */
typedef struct {
    int32_t code, entry;
} eh_frame_index_row;

/* A frame description entry (FDE), with what it takes from its common information entry (CIE). */
typedef struct {
    uint64_t start, end; /* The code that it covers. */
    uint64_t code_alignment;
    int64_t data_alignment;
    uint64_t return_column;
    uint8_t address_encoding;
    bool is_signal_frame;
    decoder initial_instructions, instructions;
} eh_frame_entry;

/* Returns false if no usable entry covers `address`. `start` and `end` then span the addresses
 * around it that are known to have none either. */
bool eh_frame_find(const module *in, uint64_t address, eh_frame_entry *entry);

/* Reads the FDE that is itself at `address`. */
bool eh_frame_read_entry(const module *in, uint64_t address, eh_frame_entry *entry);

bool eh_frame_has_index(const module *in);

/* Reads an address in one of the DW_EH_PE_* encodings from the module's tables. */
uint64_t eh_frame_read_address(const module *in, decoder *bytes, uint8_t encoding);

/* The module's tables from `address` on. It has failed already if that is outside them. */
decoder eh_frame_bytes_at(const module *in, uint64_t address);

/* The reverse: the address of one of the tables' bytes. */
static inline uint64_t eh_frame_address_of(const module *in, const uint8_t *byte)
{
    return in->tables.start + (uint64_t)(byte - in->tables.bytes);
}
