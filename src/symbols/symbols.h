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
} symbols_process;

/* One object stands for every copy of a function in a module: inlined, out of line, cloned or cold.
 * Static functions of one name in different files are different objects. */
typedef struct {
    uint32_t index;     /* From 0 with no gaps, across modules, in order of first lookup. */
    const char *name;   /* Demangled; "MODULE+0xSTART" if it has none. */
    const char *module; /* As symbols_module_name(). */
    const char *file;   /* Where it is defined, to tell namesakes apart; or NULL. */
    bool is_artificial; /* DWARF says that the compiler declared it: a lambda, an implicit copy. */
    bool is_stand_in;   /* See symbols_stand_in(). */
} symbols_function;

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

/* The path of a file that is the very build that was recorded, or NULL. */
const char *symbols_module_file(symbols_module *module);

/* `address` is an ELF address, or a run-time address in a process's module. */
const symbols_location *symbols_find(symbols_module *module, uint64_t address);

/* A place with no address, whose function stands for code of the module that is not shown. */
const symbols_location *symbols_stand_in(symbols_module *module, const char *name);

/* Names this module by its symbol tables alone, whatever the options say. Call it before any lookup
 * there. */
void symbols_skip_debug_info(symbols_module *module);

/* Whether a function has this name. C++ parameters may be left out, and with them all else that
 * short_name_bare() drops. */
bool symbols_is_named(const symbols_function *function, const char *name);

/* Whether a frame's line is in a file whose path is `typed`, or ends in a slash and `typed`. That
 * must have an extension, and may start with "./" or end in ":LINE". */
bool symbols_is_in_file(const symbols_frame *frame, const char *typed);

/* Whether either holds for any frame there, inlined or not. */
bool symbols_location_holds(const symbols_location *location, const char *name);

/* Whether its name is "MODULE+0xSTART". */
bool symbols_is_unnamed(const symbols_function *function);

/* What the lookups so far have met, or NULL past the last. */
const symbols_note *symbols_note_at(const symbols *all, size_t index);

/* Reads the names kept in a recording's directory, to fill in for binaries that have changed or
 * gone. Call it before any lookup. A missing file is fine, and a damaged one gives a warning. */
void symbols_load_names(symbols *all, const char *directory);

/* Keeps there, in one atomic step, the symbol-table names of every address found so far, along
 * with the names that were loaded. */
bool symbols_save_names(symbols *all, const char *directory, failure *why);
