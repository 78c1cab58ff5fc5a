/* A 64-bit little-endian ELF file, mapped, and the bytes of its sections. */
#pragma once

#include <gelf.h>

#include "base/array.h"
#include "base/failure.h"
#include "symbols/bytes.h"

typedef struct {
    const char *name;
    GElf_Shdr header;
    decoder stored; /* As in the file. Empty if the section lies outside it. */
    struct inflation *inflation;
} elf_section;

typedef struct {
    char *path;
    uint64_t modified_ns;
    uint16_t machine;
    decoder image;
    decoder build_id; /* Empty if it has none. */
    ARRAY(elf_section) sections;
    bool is_damaged;          /* A section was cut short, or could not be decompressed. */
    bool lacks_section_table; /* So `sections` were worked out from its segments. */
    Elf *handle;
    void *owned_image; /* Freed with the file, or NULL. */
} elf_file;

/* NULL on failure, with the bare cause in `why`: "No such file or directory". */
elf_file *elf_file_open(const char *path, failure *why);

/* The same, for bytes in memory that outlive the file. `path` is only for messages. */
elf_file *elf_file_open_image(decoder image, const char *path);

/* The vDSO of this process, or NULL. */
elf_file *elf_file_open_vdso(void);

/* Accepts NULL. */
void elf_file_close(elf_file *file);

/* The last section of this name that has bytes in the file, or NULL. The old spelling of a
 * compressed section, .zdebug_NAME, answers to .debug_NAME. */
elf_section *elf_file_section(const elf_file *file, const char *name);

/* The first section of this type, or NULL. */
elf_section *elf_file_section_of_type(const elf_file *file, uint32_t type);

/* The section that this one's sh_link names, or NULL. */
elf_section *elf_file_linked_section(const elf_file *file, const elf_section *section);

/* A section's bytes, decompressed. Empty if `section` is NULL or damaged. */
decoder elf_file_read(elf_file *file, elf_section *section);

/* The same, but only the first `needed` bytes are sure to be filled in. The bytes never move. */
decoder elf_file_read_start(elf_file *file, elf_section *section, uint64_t needed);
