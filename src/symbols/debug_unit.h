/* The units of a file's .debug_info, each opened when it is first needed.
 *
 * Given a whole file, libdwarf reads every unit up to the one that is asked for, and needs all of
 * a compressed section first. So each unit has a session of its own, which sees that unit alone,
 * and what crosses units (references, range lists, split units) is resolved outside libdwarf. */
#pragma once

#include "base/arena.h"
#include "base/hash.h"
#include "symbols/debug_entry.h"
#include "symbols/elf_file.h"
#include "symbols/spans.h"

typedef struct unit_list unit_list;
typedef struct debug_unit debug_unit;

struct debug_unit {
    unit_list *list;
    uint64_t offset; /* In .debug_info. */
    decoder bytes;

    /* The rest is set by opening. */
    libdwarf_session *session; /* NULL if that failed. */
    bool was_opened;
    Dwarf_Die root;
    debug_entry entry; /* The root's. */
    uint16_t version;
    size_t offset_size;
    uint64_t split_id;
    uint64_t base_address;
    decoder addresses;   /* Its part of .debug_addr. */
    decoder range_lists; /* What DW_AT_ranges is an offset into. */
    uint64_t range_lists_base;
    debug_unit *skeleton;         /* Of a split unit. */
    decoder split_location_lists; /* The same. */
    debug_unit *split;            /* Of a skeleton, once it has been sought; itself if missing. */

    /* What other modules have made of the unit, and release. */
    struct debug_lines *lines;
    struct unit_functions *functions;
};

/* Set the first three fields, and zero the rest. */
struct unit_list {
    elf_file *file;
    unit_list *shared;   /* The dwz file's, or NULL. */
    uint64_t first_code; /* The linker points what it has discarded below this address. */
    ARRAY(debug_unit *) units;
    span_list by_offset;
    uint64_t listed_end;
    arena memory;
};

/* The unit that holds an offset of .debug_info, perhaps not opened yet; or NULL. */
debug_unit *debug_unit_at(unit_list *list, uint64_t offset);

/* Whether the unit can be read. Failing marks its file as damaged. */
bool debug_unit_open(debug_unit *unit);

/* Opens a unit, zeroed but for `list` and `skeleton`, from the sections of a split file. */
bool debug_unit_open_split(debug_unit *unit, libdwarf_sections *sections, decoder range_lists);

/* Gives back libdwarf's memory. The unit may be opened again. */
void debug_unit_close(debug_unit *unit);

/* Empty if the unit has none. Call this before libdwarf reads it, since it may need inflating. */
decoder debug_unit_line_program(const debug_unit *unit);

/* The address that a value gives, outright or by its index. */
uint64_t debug_unit_address(const debug_unit *unit, entry_value value);

/* An entry, by its unit and its offset there. With no unit, it is nowhere. */
typedef struct {
    debug_unit *unit;
    uint64_t offset;
} entry_place;

/* A key for an entry, distinct within a binary and its dwz file. */
static inline uint64_t entry_place_key(entry_place place)
{
    return hash_mix((uintptr_t)place.unit) + place.offset;
}

/* Where a reference in one of the unit's entries leads. */
entry_place debug_unit_follow(debug_unit *unit, entry_value reference);

/* libdwarf's entry at a place in some unit, or NULL. Release it with dwarf_dealloc_die(). */
Dwarf_Die debug_unit_die(entry_place place);

/* These give each child of an entry to `visit`. Damage ends the walk, and marks the file. */
typedef void entry_visitor(void *context, debug_unit *unit, Dwarf_Die die, Dwarf_Half tag);
void debug_unit_each_child(debug_unit *unit, Dwarf_Die parent, entry_visitor *visit, void *context);
void debug_unit_each_child_at(entry_place parent, entry_visitor *visit, void *context);

void debug_unit_free_list(unit_list *list);
