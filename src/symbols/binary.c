#include "symbols/binary.h"

#include <unistd.h>

#include "base/macros.h"
#include "format/kept_code.h"
#include "symbols/elf_copy.h"
#include "symbols/mini_debug_info.h"
#include "symbols/plt.h"
#include "symbols/unwind_entries.h"

static decoder build_id_of(const symbols_binary *recorded)
{
    return bytes_at(recorded->build_id, recorded->build_id_size);
}

symbols_binary symbols_binary_copy(arena *memory, const symbols_binary *original)
{
    symbols_binary copy = *original;
    copy.path = arena_string(memory, original->path);
    if (copy.build_id_size)
        copy.build_id = arena_clone(memory, original->build_id, copy.build_id_size, 1);
    return copy;
}

const char *symbols_binary_spell_id(arena *memory, const symbols_binary *recorded)
{
    return debug_search_spell_build_id(memory, build_id_of(recorded));
}

static bool is_recorded_build(elf_file *file, const void *wanted)
{
    const symbols_binary *recorded = wanted;
    if (recorded->build_id_size)
        return bytes_equal(file->build_id, build_id_of(recorded));
    return bytes_left(file->image) == recorded->size && file->modified_ns == recorded->modified_ns;
}

static void open_vdso(binary *self)
{
    self->file = elf_file_open_vdso();
    self->origin = BINARY_IN_MEMORY;
    if (self->file && bytes_left(self->build_id) &&
        bytes_equal(self->file->build_id, self->build_id))
        return;
    elf_file_close(self->file);
    self->file = NULL;
    self->loss = "is that of another kernel";
}

const char *binary_kept_path(const symbols_binary *recorded, const char *directory, arena *memory)
{
    char buffer[32];
    text name = TEXT_IN(buffer);
    kept_code_add_name(&name, recorded->build_id, recorded->build_id_size, recorded->size,
                       recorded->modified_ns);
    return arena_format(memory, "%s/%s", directory, buffer);
}

static void open_file(binary *self, const symbols_binary *recorded)
{
    const debug_search *search = &self->search;
    self->file = debug_search_moved(search, recorded->path, is_recorded_build, recorded);
    if (self->file)
        return;
    failure why;
    elf_file *other = elf_file_open(recorded->path, &why);
    self->loss = other ? "has changed since it was recorded"
                       : arena_format(search->memory, "cannot be read (%s)", why.text);
    elf_file_close(other);

    const char *directory = search->stores->directory;
    self->file = debug_search_served(search, SERVED_BINARY, self->build_id);
    if (self->file) {
        self->loss = NULL;
    } else if (directory) {
        self->file = elf_file_open(binary_kept_path(recorded, directory, search->memory), &why);
        self->origin = BINARY_KEPT;
    }
}

static void find_file(binary *self, const symbols_binary *recorded)
{
    self->file = debug_search_packed(&self->search, "binary");
    if (self->file)
        self->origin = BINARY_IN_MEMORY;
    else if (!strcmp(recorded->path, "[vdso]"))
        open_vdso(self);
    else
        open_file(self, recorded);
    /* A kept copy stays in the recording, and the original may yet turn up in a --debug-dir. */
    if (self->origin != BINARY_KEPT)
        debug_search_use(&self->search, "binary", self->file);
}

static bool load_table(symbol_table *table, elf_file *file, uint32_t type)
{
    elf_section *section = file ? elf_file_section_of_type(file, type) : NULL;
    if (!section || !bytes_left(section->stored))
        return false;
    symbol_table_load(table, file, section);
    return true;
}

binary *binary_open(const symbols_binary *recorded, const debug_search *search)
{
    binary *self = memory_allocate(1, sizeof *self);
    *self = (binary){.search = *search, .build_id = build_id_of(recorded), .copy = -1};
    find_file(self, recorded);

    bool has_symbols = load_table(&self->table, self->file, SHT_SYMTAB);
    if (!has_symbols || (search->options->detail != SYMBOLS_TABLES && !binary_debug_file(self)))
        self->separate = debug_search_separate(search, self->build_id, self->file);
    if (has_symbols || load_table(&self->table, self->separate, SHT_SYMTAB) || !self->file)
        return self;
    load_table(&self->table, self->file, SHT_DYNSYM);
    self->mini = mini_debug_info_open(self->file);
    load_table(&self->mini_table, self->mini, SHT_SYMTAB);
    return self;
}

bool binary_has_all_symbols(const binary *self)
{
    return self->table.is_full || self->mini_table.is_full;
}

static bool has_code(const elf_file *file)
{
    array_each(section, &file->sections)
        if (section->header.sh_flags & SHF_EXECINSTR && bytes_left(section->stored))
            return true;
    return false;
}

const char *binary_path_for_tools(binary *self)
{
    if (!self->file || !has_code(self->file))
        return NULL;
    if (self->origin != BINARY_IN_MEMORY && !self->file->lacks_section_table)
        return self->file->path;
    if (self->copy < 0)
        self->copy = elf_copy_to_memfd(self->file);
    return self->copy < 0 ? NULL
                          : arena_format(self->search.memory, "/proc/self/fd/%d", self->copy);
}

static const span_list *unwind_entries_of(binary *self)
{
    if (self->file && !self->has_read_unwind_entries)
        self->unwind_entries = unwind_entries_read(self->file);
    self->has_read_unwind_entries = true;
    return &self->unwind_entries;
}

/* A symbol with no size names the unwind entry that starts with it. Where there is no entry, it
 * names the code up to the next, but only if no static function can be hiding there. */
static bool find_by_unwind_entry(binary *self, uint64_t address, code_range *found)
{
    const span_list *entries = unwind_entries_of(self);
    const span *entry = spans_find(entries, address), *before = spans_before(entries, address);
    bool has_label = symbol_table_find_unsized(&self->table, entry ? entry->start : address,
                                               self->search.memory, found);
    if (entry && !has_label)
        has_label =
            symbol_table_find_unsized(&self->mini_table, entry->start, self->search.memory, found);
    if (entry) {
        if (!has_label || found->start != entry->start)
            *found = (code_range){.start = entry->start, .order = entry->start};
        found->size = entry->end - entry->start;
        return true;
    }
    if (!has_label || !self->table.is_full || (before && before->end > found->start))
        return false;
    found->size = MIN(found->size, spans_next_start(entries, address) - found->start);
    return true;
}

bool binary_find(binary *self, uint64_t address, code_range *found)
{
    arena *memory = self->search.memory;
    return symbol_table_find(&self->table, address, memory, found) ||
           symbol_table_find(&self->mini_table, address, memory, found) ||
           (self->file && plt_find(self->file, &self->table, address, memory, found)) ||
           find_by_unwind_entry(self, address, found);
}

code_range binary_gap_before(binary *self, uint64_t address)
{
    const span_list *lists[] = {&self->table.sized, &self->mini_table.sized,
                                unwind_entries_of(self)};
    uint64_t start = 0;
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        const span *before = spans_before(lists[i], address);
        start = before ? MAX(start, before->reach) : start;
    }
    const elf_file *file = self->file ?: self->separate;
    for (size_t i = 0; file && i < file->sections.count; i++) {
        const GElf_Shdr *section = &file->sections.items[i].header;
        if (section->sh_flags & SHF_EXECINSTR && section->sh_addr <= address)
            start = MAX(start, section->sh_addr);
    }
    return (code_range){start, address - start + 1, .scope = CODE_RANGE_GAP};
}

elf_file *binary_debug_file(const binary *self)
{
    if (self->file && elf_file_section(self->file, ".debug_info"))
        return self->file;
    return self->separate && elf_file_section(self->separate, ".debug_info") ? self->separate
                                                                             : NULL;
}

void binary_note_lack(const binary *self, const char *what)
{
    if (!self->file || !strcmp(self->file->path, "[vdso]"))
        return;
    if (self->loss) {
        notes_add(
            self->search.notes, NOTES_HINT,
            "%s %s, and the copy kept of it has no %s: put the recorded build in a --debug-dir",
            self->search.binary_path, self->loss, what);
        return;
    }
    decoder link = elf_file_read(self->file, elf_file_section(self->file, ".gnu_debuglink"));
    const char *wanted = bytes_string(&link);
    bool was_split = *wanted;
    /* Distributions name the link after the build id, and there the whole path says more. */
    if (bytes_left(self->build_id)) {
        const char *path =
            debug_search_build_id_path(self->search.memory, SYSTEM_DEBUG_DIRECTORY, self->build_id);
        if (!was_split || strstr(path, wanted))
            wanted = path;
    }
    if (was_split || (*wanted && !binary_has_all_symbols(self)))
        notes_add(self->search.notes, NOTES_HINT,
                  "%s has no %s, and %s is missing: install it, or name its directory with "
                  "--debug-dir",
                  self->search.binary_path, what, wanted);
    else
        notes_add(self->search.notes, NOTES_HINT,
                  "%s has no %s: build it with -g and do not strip it", self->search.binary_path,
                  what);
}

void binary_note_damage(const binary *self)
{
    const elf_file *files[] = {self->file, self->separate, self->mini};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (files[i] && files[i]->is_damaged)
            notes_add(self->search.notes, NOTES_WARNING,
                      "%s is damaged or cut short, so names may be missing", files[i]->path);
}

void binary_close(binary *self)
{
    if (!self)
        return;
    symbol_table_free(&self->table);
    symbol_table_free(&self->mini_table);
    array_free(&self->unwind_entries);
    if (self->copy >= 0)
        close(self->copy);
    elf_file_close(self->mini);
    elf_file_close(self->file);
    elf_file_close(self->separate);
    free(self);
}
