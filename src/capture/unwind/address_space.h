/* All that the unwinder knows of the process that it looks at: how to read its memory, and which
 * module is at an address. That process may be our own, another, or a saved copy of a stack. */
#pragma once

#include <stddef.h>

#include "capture/call_stack.h"

/* `size` bytes at address `start` in that process, which we can read at `bytes`. */
typedef struct {
    uint64_t start, size;
    const uint8_t *bytes;
} memory_range;

/* A range of our own process. */
static inline memory_range memory_range_in_place(uint64_t start, uint64_t size)
{
    return (memory_range){start, size, (const uint8_t *)start};
}

/* A program or library as it is loaded now. The zeroed module is memory that belongs to no file. */
typedef struct {
    uint32_t id;    /* Below MODULE_LIMIT. An id must always stand for the same contents. */
    bool is_loader; /* The dynamic loader, whose entry point has no unwind tables. */
    bool is_hidden; /* Its frames are left out of stacks, unless they are the leaf. */
    bool is_go;     /* It has Go's build id, so its code may switch stacks as Go's runtime does. */
    bool has_file_tables; /* Set by module_with_file_tables(). */
    uint64_t start, end;
    uint64_t bias;            /* An address in memory, less the ELF address. */
    uint64_t eh_frame_header; /* The address of .eh_frame_hdr, or 0. */
    memory_range tables;      /* Holds .eh_frame_hdr and .eh_frame. */
} module;

/* Further tables, from a module's file: see file_tables.h. The addresses are ELF addresses. */
typedef struct {
    memory_range tables;
    uint64_t eh_frame_header;
} file_tables;

static inline module module_with_file_tables(module loaded, const file_tables *from)
{
    loaded.has_file_tables = true;
    loaded.tables = from->tables;
    loaded.tables.start += loaded.bias;
    loaded.eh_frame_header = from->eh_frame_header + loaded.bias;
    return loaded;
}

static inline bool module_holds(const module *in, uint64_t address)
{
    return address - in->start < in->end - in->start;
}

static inline frame frame_in(const module *in, uint64_t address)
{
    return frame_make(in->id, address - in->bias);
}

typedef struct {
    /* Gives a range that holds `address`, or an empty one if that cannot be read. The range stays
     * valid until the next call. A larger one saves calls. */
    memory_range (*read_memory)(void *context, uint64_t address);
    /* Fills `found`, which must stay valid for the walk. Returning false abandons the walk. */
    bool (*module_at)(void *context, uint64_t address, module *found);
    void *context;
    /* Asked where the module's own tables have no entry. It gives NULL if there are no more. Unless
     * `are_needed`, it may do so as well if it has not read the file yet. It may itself be NULL. */
    const file_tables *(*file_tables_of)(void *context, const module *in, bool are_needed);
} address_space;

/* Reads an address space, and asks it only for what lies outside the last range. */
typedef struct {
    const address_space *space;
    memory_range last;
} memory_reader;

static inline bool memory_range_holds(memory_range range, uint64_t address, size_t size)
{
    return address - range.start < range.size && range.size - (address - range.start) >= size;
}

/* Returns NULL unless the `size` bytes at `address` are readable and in one range. */
static inline const uint8_t *memory_find(memory_reader *memory, uint64_t address, size_t size)
{
    if (__builtin_expect(!memory_range_holds(memory->last, address, size), false)) {
        memory->last = memory->space->read_memory(memory->space->context, address);
        if (!memory_range_holds(memory->last, address, size))
            return NULL;
    }
    return memory->last.bytes + (address - memory->last.start);
}

/* Saved registers are always aligned, so an address that is not counts as unreadable. */
static inline bool memory_read_word(memory_reader *memory, uint64_t address, uint64_t *value)
{
    const uint8_t *bytes =
        address % sizeof *value ? NULL : memory_find(memory, address, sizeof *value);
    if (bytes)
        __builtin_memcpy(value, bytes, sizeof *value);
    return bytes;
}
