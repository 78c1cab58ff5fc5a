#include "symbols/split_units.h"

#include <inttypes.h>

/* The same in the index of DWARF 5 and in GNU's before it, which has no range lists. */
enum {
    COLUMN_INFO = 1,
    COLUMN_ABBREV = 3,
    COLUMN_LOCATION_LISTS = 5,
    COLUMN_STR_OFFSETS = 6,
    COLUMN_RANGE_LISTS = 8,
};

typedef struct {
    libdwarf_sections sections;
    decoder range_lists, location_lists;
} split_parts;

static split_parts parts_of(elf_file *file)
{
    split_parts parts = {.sections.is_split = true,
                         .range_lists =
                             elf_file_read(file, elf_file_section(file, ".debug_rnglists.dwo"))};
    parts.location_lists = elf_file_read(file, elf_file_section(file, ".debug_loclists.dwo")
                                                   ?: elf_file_section(file, ".debug_loc.dwo"));
    for (libdwarf_section which = LIBDWARF_INFO; which <= LIBDWARF_STR_OFFSETS; which++)
        parts.sections.bytes[which] =
            elf_file_read(file, elf_file_section(file, libdwarf_section_name(which, true)));
    return parts;
}

/* A unit's row in a package's index, from 1; or 0. Takes the hash table from `index`. */
static uint64_t take_row(decoder *index, uint64_t slot_count, uint64_t id)
{
    decoder ids = bytes_take(index, slot_count * 8), rows = bytes_take(index, slot_count * 4);
    uint64_t slot = id, step = id >> 32 | 1;
    for (uint64_t tries = 0; !rows.failed && tries < slot_count; tries++, slot += step) {
        slot &= slot_count - 1;
        uint64_t row = bytes_integer_at(rows, slot * 4, 4);
        if (!row || bytes_integer_at(ids, slot * 8, 8) == id)
            return row;
    }
    return 0;
}

/* Cuts a package's sections down to those of one unit. */
static bool narrow_to_unit(split_parts *parts, decoder index, uint64_t id)
{
    bytes_take(&index, 4); /* The version. */
    uint64_t row_bytes = bytes_integer(&index, 4) * 4, unit_count = bytes_integer(&index, 4);
    uint64_t row = take_row(&index, bytes_integer(&index, 4), id);
    decoder kinds = bytes_slice(index, 0, row_bytes);
    decoder offsets = bytes_slice(index, row * row_bytes, row_bytes);
    decoder sizes = bytes_slice(index, (unit_count + row) * row_bytes, row_bytes);

    decoder *columns[] = {[COLUMN_INFO] = &parts->sections.bytes[LIBDWARF_INFO],
                          [COLUMN_ABBREV] = &parts->sections.bytes[LIBDWARF_ABBREV],
                          [COLUMN_LOCATION_LISTS] = &parts->location_lists,
                          [COLUMN_STR_OFFSETS] = &parts->sections.bytes[LIBDWARF_STR_OFFSETS],
                          [COLUMN_RANGE_LISTS] = &parts->range_lists};
    while (bytes_left(kinds)) {
        uint64_t kind = bytes_integer(&kinds, 4);
        uint64_t offset = bytes_integer(&offsets, 4), size = bytes_integer(&sizes, 4);
        if (kind <= COLUMN_RANGE_LISTS && columns[kind])
            *columns[kind] = bytes_slice(*columns[kind], offset, size);
    }
    return row && !sizes.failed;
}

typedef struct {
    debug_unit *skeleton;
    debug_unit *unit; /* Opened by the test that accepts its file. */
} wanted_unit;

static bool open_unit(elf_file *file, const void *context)
{
    const wanted_unit *wanted = context;
    debug_unit *skeleton = wanted->skeleton, *unit = wanted->unit;
    *unit = (debug_unit){.list = skeleton->list, .skeleton = skeleton};

    split_parts parts = parts_of(file);
    decoder index = elf_file_read(file, elf_file_section(file, ".debug_cu_index"));
    if (bytes_left(index) && !narrow_to_unit(&parts, index, skeleton->split_id))
        return false;
    unit->split_location_lists = parts.location_lists;
    if (debug_unit_open_split(unit, &parts.sections, parts.range_lists) &&
        unit->split_id == skeleton->split_id)
        return true;
    debug_unit_close(unit);
    return false;
}

static bool is_package(elf_file *file, const void *unused)
{
    (void)unused;
    return elf_file_section(file, ".debug_cu_index");
}

static elf_file *package_of(split_units *all)
{
    const debug_search *search = all->search;
    if (all->has_sought_package)
        return all->package;
    const char *path = arena_format(search->memory, "%s.dwp", search->binary_path);
    all->package = debug_search_use(search, "dwp",
                                    debug_search_packed(search, "dwp")
                                        ?: debug_search_moved(search, path, is_package, NULL));
    all->has_sought_package = true;
    return all->package;
}

static debug_unit *find_split_unit(split_units *all, debug_unit *skeleton)
{
    const char *path = skeleton->entry.fields[ENTRY_SPLIT_NAME].string;
    const char *directory = skeleton->entry.fields[ENTRY_DIRECTORY].string;
    if (!path)
        return skeleton;
    const debug_search *search = all->search;
    wanted_unit wanted = {skeleton, arena_allocate(search->memory, 1, sizeof(debug_unit))};
    if (package_of(all) && open_unit(all->package, &wanted))
        return *array_push(&all->units, wanted.unit);

    if (path[0] != '/' && directory)
        path = arena_format(search->memory, "%s/%s", directory, path);
    const char *role = arena_format(search->memory, "dwo:%" PRIx64, skeleton->split_id);
    elf_file *file = debug_search_packed(search, role);
    if (!file || !open_unit(file, &wanted)) {
        elf_file_close(file);
        file = debug_search_moved(search, path, open_unit, &wanted);
    }
    if (!file) {
        notes_add(search->notes, NOTES_WARNING,
                  "%s needs %s, which is missing or of another build, to show inlined functions: "
                  "name its directory with --debug-dir",
                  search->binary_path, path);
        return skeleton;
    }
    array_push(&all->files, debug_search_use(search, role, file));
    return *array_push(&all->units, wanted.unit);
}

debug_unit *split_units_resolve(split_units *all, debug_unit *skeleton)
{
    if (!skeleton->split)
        skeleton->split = find_split_unit(all, skeleton);
    return skeleton->split;
}

void split_units_free(split_units *all)
{
    array_each(unit, &all->units)
        debug_unit_close(*unit);
    array_each(file, &all->files)
        elf_file_close(*file);
    elf_file_close(all->package);
    array_free(&all->units);
    array_free(&all->files);
}
