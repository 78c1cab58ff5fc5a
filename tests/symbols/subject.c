#include "subject.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/arena.h"
#include "base/array.h"

static arena memory;
static ARRAY(symbols *) opened;

static void close_all(void)
{
    array_each(all, &opened)
        symbols_close(*all);
    array_free(&opened);
}

symbols *subject_open(symbols_options options)
{
    failure why;
    symbols *all = symbols_open(&options, &why);
    cr_assert(all, "%s", why.text);
    if (!opened.count)
        atexit(close_all);
    return *array_push(&opened, all);
}

const symbols_binary *subject_describe(const char *path)
{
    const char *digits = run("readelf -n '%s' | sed -n 's/.*Build ID: //p'", path).out;
    size_t size = strlen(digits) / 2;
    uint8_t *id = arena_allocate(&memory, size + 1, 1);
    for (size_t i = 0; i < size; i++)
        id[i] = strtoul(arena_copy(&memory, digits + 2 * i, 2), NULL, 16);

    char *rest;
    symbols_binary *described = arena_allocate(&memory, 1, sizeof *described);
    *described = (symbols_binary){
        .path = run_ok("realpath --no-symlinks '%s' | tr -d '\\n'", path).out,
        .build_id = id,
        .build_id_size = size,
        .size = strtoull(run_ok("stat -L -c '%%s %%.9Y' '%s' | tr -d .", path).out, &rest, 10)};
    described->modified_ns = strtoull(rest, NULL, 10);
    return described;
}

symbols_module *subject_module(const char *path, symbols_detail detail)
{
    return symbols_add_binary(OPEN(.detail = detail), subject_describe(path));
}

uint64_t subject_hex(outcome printed)
{
    char *end;
    uint64_t value = strtoull(printed.out, &end, 16);
    cr_assert(end > printed.out, "no number from: %s\n%s", printed.command, printed.err);
    return value;
}

uint64_t subject_nth_address(const char *path, const char *pattern, int nth)
{
    return subject_hex(run("{ nm '%s'; nm -D '%s'; } | grep -E '^[0-9a-f]+ . (%s)$' | sed -n %dp",
                           path, path, pattern, nth + 1));
}

uint64_t subject_address(const char *path, const char *pattern)
{
    return subject_nth_address(path, pattern, 0);
}

const symbols_function *subject_function(symbols_module *module, uint64_t address)
{
    const symbols_location *location = symbols_find(module, address);
    return location->frames[location->frame_count - 1].function;
}

const char *subject_notes(const symbols *all)
{
    const char *lines = "";
    const symbols_note *note;
    for (size_t i = 0; (note = symbols_note_at(all, i)); i++)
        lines = arena_format(&memory, "%s%s: %s\n", lines, note->is_warning ? "warning" : "hint",
                             note->text);
    return lines;
}

const char *subject_instructions(const char *path)
{
    return run_ok("objdump -d -j .text --no-show-raw-insn '%s' | grep -Ev 'nop|int3|xchg +%%ax' |"
                  "sed -nE 's/^ *([0-9a-f]+):\t.*/0x\\1/p' | tee instructions",
                  path)
        .out;
}

/* As the oracle's line is after the editing below: "0xADDRESS|function|file:line|function|...". */
static const char *spell(symbols_module *module, uint64_t address)
{
    const symbols_location *location = symbols_find(module, address);
    const char *line = arena_format(&memory, "0x%" PRIx64, address);
    for (const symbols_frame *frame = location->frames;
         frame < location->frames + location->frame_count; frame++)
        line = arena_format(&memory, "%s|%s|%s:%u", line, frame->function->name,
                            frame->file ?: "??", frame->line);
    return line;
}

void subject_assert_agrees(symbols_module *module, const char *reference, const char *oracle)
{
    require_program(oracle);
    subject_instructions(reference);
    /* One demangler for both oracles, less what sect drops on purpose: clone marks, Rust's hashes,
     * gfortran's module prefix, and detours in paths. */
    const char *expected =
        run_ok("%s -afi -e '%s' < instructions | sed -E 's/^0x0+/0x/; s/ .discriminator.*//;"
               "s/(\\.(cold|isra|constprop|part|lto_priv|[0-9]+))+$//;"
               ":again; s|/[^/.][^/]*/\\.\\./|/|; s|/\\./|/|; t again\n"
               "s/^__([a-z]+)_MOD_/\\1::/' | c++filt --no-verbose | tr '\\n' '|' |"
               "sed 's/|0x/\\n0x/g; s/|$/\\n/' | grep -Ev '^[^|]*\\|[^|]*\\|[^|]*:[0?]$'",
               oracle, reference)
            .out;

    int compared = 0, inlined = 0;
    char *rest = arena_string(&memory, expected);
    for (const char *line; (line = strsep(&rest, "\n")) && *line; compared++) {
        uint64_t address = strtoull(line, NULL, 16);
        const char *found = spell(module, address);
        cr_assert_str_eq(found, line, "\nsect:   %s\noracle: %s", found, line);
        inlined += symbols_find(module, address)->frame_count > 1;
    }
    cr_assert(compared >= 10 && inlined, "%d addresses, %d inlined", compared, inlined);
}
