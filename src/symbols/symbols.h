/* Turns the addresses of a recording into functions, files and lines.
 *
 * Nothing is opened until an address needs it, and each distinct address is looked up once. A
 * lookup cannot fail: what is missing or damaged gives a plainer name and a note. Everything
 * returned lives until symbols_close(). Names and paths are raw bytes from outside, so escape them
 * before printing. One thread at a time. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/failure.h"

typedef struct symbols symbols;
typedef struct symbols_module symbols_module;

/* Each level costs more than the one before. */
typedef enum {
    SYMBOLS_TABLES,  /* Symbol tables alone: one frame an address, and no DWARF is read. */
    SYMBOLS_INLINES, /* Inlined functions too. Frames have no file or line. */
    SYMBOLS_LINES,
} symbols_detail;

/* The strings must outlive the `symbols`. */
typedef struct {
    symbols_detail detail;
    const char *const *debug_directories; /* Searched before /usr/lib/debug. */
    size_t debug_directory_count;
    const char *const *source_maps; /* "OLD=NEW": the first OLD that starts a path is replaced. */
    size_t source_map_count;
    /* Told how far a download has come, from 0 to 1, and with a NULL `path` that it is over. If
     * this is NULL, no debuginfod server is asked. */
    void (*on_download)(const char *path, double done);
} symbols_options;

/* A binary, as the recording describes it. */
typedef struct {
    const char *path; /* Or "[vdso]". */
    const uint8_t *build_id;
    size_t build_id_size; /* 0 if it has none. */
    uint64_t size, modified_ns;
} symbols_binary;

/* The same, with its path and build id in `memory`. */
symbols_binary symbols_binary_copy(arena *memory, const symbols_binary *original);

/* Its build id in lower-case hexadecimal, or "". */
const char *symbols_binary_spell_id(arena *memory, const symbols_binary *recorded);

/* A process, whose code outside any file /tmp/perf-PID.map may name. */
typedef struct {
    const char *host;
    int32_t pid;
    uint64_t start_wall_ns;
    const char *program; /* Its name, which tells what would make it write that map; or NULL. */
} symbols_process;

/* One object stands for every copy of a function in a module: inlined, out of line, cloned or cold.
 * Static functions of one name in different files are different objects. */
typedef struct {
    const char *name;        /* Demangled; "MODULE+0xSTART" if it has none. */
    const char *module;      /* As symbols_module_name(). */
    const char *file;        /* Where it is defined, to tell namesakes apart; or NULL. */
    const char *longer_name; /* See symbols_distinct_name(). */
    uint32_t index;          /* From 0 with no gaps, across modules, in order of first lookup. */
    bool is_unnamed;         /* The name is "MODULE+0xSTART", or that of JIT code with no map. */
    bool is_artificial; /* DWARF says that the compiler declared it: a lambda, an implicit copy. */
    bool is_stand_in;   /* See symbols_stand_in(). */
} symbols_function;

/* For formats that know a function by its name alone. It is "NAME [FILE]" for a static function if
 * the lookups so far have met another of its name, and otherwise the name. */
static inline const char *symbols_distinct_name(const symbols_function *function)
{
    return function->longer_name ?: function->name;
}

typedef struct {
    const symbols_function *function;
    const char *file; /* Or NULL. Equal paths are equal pointers. */
    uint32_t line;    /* Or 0. In an outer frame, that of the inlined call. */
} symbols_frame;

typedef struct {
    uint64_t start, size;   /* The symbol or unwind entry around the address; size 0 if none. */
    uint32_t frame_count;   /* At least 1. */
    symbols_frame frames[]; /* Innermost first. All but the last were inlined. */
} symbols_location;

typedef struct {
    const symbols_module *module; /* NULL for a note on no one module. */
    bool is_warning;  /* Something changed or is damaged; otherwise a hint at better names. */
    const char *text; /* One whole line that names the file, the cause and any remedy. */
} symbols_note;

/* Fails only on a malformed source map. */
symbols *symbols_open(const symbols_options *options, failure *why);
void symbols_close(symbols *all);

/* These copy their argument. Equal descriptions give the same module, so processes share them.
 * symbols_add_process() gives that process's module 0. */
symbols_module *symbols_add_binary(symbols *all, const symbols_binary *recorded);
symbols_module *symbols_add_process(symbols *all, const symbols_process *process);

/* The file's base name, "[vdso]", or "[anonymous]" for code outside any file. */
const char *symbols_module_name(const symbols_module *module);

/* A path at which this process and its children can read the very build that was recorded, or NULL.
 */
const char *symbols_module_file(symbols_module *module);

/* `address` is an ELF address, or a run-time address in a process's module. */
const symbols_location *symbols_find(symbols_module *module, uint64_t address);

/* For a caller's address, the function of another module that its call names, in `memory`; or NULL.
 * That is "memcpy" where what ran is one of its variants, or has no name. */
const char *symbols_imported_call(symbols_module *module, uint64_t address, arena *memory);

/* Whether a function is named as one of a Rust crate that the module took from a registry or a
 * repository. It needs no debug information, and may miss a crate that cannot panic. */
bool symbols_is_of_fetched_crate(symbols_module *module, const symbols_function *function);

/* "NAME" or "NAME+0xOFFSET" for the variable at an ELF address, by the symbol table; or else
 * "MODULE+0xADDRESS". */
const char *symbols_name_variable(symbols_module *module, uint64_t address, arena *memory);

/* A place with no address, whose function stands for code of the module that is not shown. */
const symbols_location *symbols_stand_in(symbols_module *module, const char *name);

/* Names this module by its symbol tables alone, whatever the options say. Call it before any lookup
 * there. */
void symbols_skip_debug_info(symbols_module *module);

/* Whether a function has this name. C++ parameters may be left out, and with them all else that
 * short_name_bare() drops. Folded code has each of its names, and an OpenMP region its function's.
 */
bool symbols_is_named(const symbols_function *function, const char *name);

/* Whether a frame's line is in a file whose path is `typed`, or ends in a slash and `typed`. That
 * must have an extension, and may start with "./" or end in ":LINE". */
bool symbols_is_in_file(const symbols_frame *frame, const char *typed);

/* Whether either holds for any frame there, inlined or not. */
bool symbols_location_holds(const symbols_location *location, const char *name);

static inline bool symbols_is_unnamed(const symbols_function *function)
{
    return function->is_unnamed;
}

/* Reads what the JIT maps have gained. If that is anything, it returns true, and addresses outside
 * any file may now give other locations. */
bool symbols_reread_jit_maps(symbols *all);

/* The `symbols` that a module belongs to. */
symbols *symbols_owner(const symbols_module *module);

typedef struct {
    const char *text; /* Ends with a NUL, which `size` does not count. It may hold others. */
    size_t size;
    uint64_t modified_ns;
} symbols_source;

/* Reads the file of a frame into `memory`: from the pack, the disk or a debuginfod server. Gives 0
 * or an error number, which is EFBIG past `max_size`. */
int symbols_read_source(symbols *all, const char *file, size_t max_size, arena *memory,
                        symbols_source *source);

/* The notes that the lookups so far have given, or NULL past the last. */
const symbols_note *symbols_note_at(const symbols *all, size_t index);

/* Takes from a recording's directory what stands in for binaries that have changed or gone: saved
 * names, kept code and the pack. Call it before any lookup. What is missing is fine, and damage
 * gives a warning. */
void symbols_load_names(symbols *all, const char *directory);

/* Keeps there, in one atomic step, the symbol-table names of every address found so far, along
 * with the names that were loaded. */
bool symbols_save_names(symbols *all, const char *directory, failure *why);

/* Removes the recording's copies of the modules added so far whose originals are still in place. */
void symbols_prune_kept_code(symbols *all);

typedef struct {
    size_t binaries, debug_files, sources;
    size_t missing_sources;
    const char *first_missing_source;
    uint64_t bytes;
} symbols_pack_totals;

/* Writes the recording's pack, in one atomic step: the files of every module added so far, and the
 * names and the sources of every address found. It needs SYMBOLS_LINES and symbols_load_names(). */
bool symbols_pack(symbols *all, bool with_sources, symbols_pack_totals *totals, failure *why);
