/* Starts libdwarf on sections that are already in memory, under either of its interfaces: that of
 * 2021, or the one from 0.x on. The rest of what sect calls is the same in both. */
#pragma once

#include <dwarf.h>
#include <libdwarf.h>

#include "symbols/bytes.h"

typedef enum {
    LIBDWARF_INFO = 1, /* Section 0 is ELF's null section. */
    LIBDWARF_ABBREV,
    LIBDWARF_STR,
    LIBDWARF_STR_OFFSETS,
    LIBDWARF_ADDR,
    LIBDWARF_LINE,
    LIBDWARF_LINE_STR,
    LIBDWARF_SECTION_COUNT,
} libdwarf_section;

typedef struct {
    bool is_split;
    decoder bytes[LIBDWARF_SECTION_COUNT];
} libdwarf_sections;

typedef struct libdwarf_session libdwarf_session;

/* A section's name in an ELF file, or "" if a split file has no such section to give. */
const char *libdwarf_section_name(libdwarf_section which, bool is_split);

/* `shared_strings` is .debug_str of a dwz file, or empty. The bytes must outlive the session.
 * NULL if libdwarf refuses them. */
libdwarf_session *libdwarf_open(const libdwarf_sections *sections, decoder shared_strings);

/* Releases all that libdwarf has returned in the session, errors too. Accepts NULL. */
void libdwarf_close(libdwarf_session *session);

Dwarf_Debug libdwarf_handle(const libdwarf_session *session);

/* For any call's last argument. Without it libdwarf may print, or abort. */
#define LIBDWARF_QUIET (&(Dwarf_Error){NULL})

/* As dwarf_siblingof_b(), but a damaged link that leads back is an error and not a loop. */
int libdwarf_next_sibling(const libdwarf_session *session, Dwarf_Die die, Dwarf_Die *next);
