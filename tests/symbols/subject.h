/* Looks up addresses in programs that a test has built. What a recording would say of a program,
 * and where its functions are, comes from binutils. Everything lives until the test ends. */
#pragma once

#include "support/command.h"
#include "symbols/symbols.h"

#define SAMPLES "$SOURCE/tests/programs/symbols"
#define C_SAMPLE SAMPLES "/c/*.c"

/* Flags with which a build has the same bytes wherever the tests run, so that a seed does the same
 * damage. */
#define ANYWHERE " -fdebug-prefix-map=$SOURCE=/source -fdebug-prefix-map=$PWD=/scratch "

/* Moves the symbols and the DWARF of ./app to ./app.debug. */
#define SPLIT_OFF_DEBUG_FILE "objcopy --only-keep-debug app app.debug && strip app"

#define OPEN(...) subject_open((symbols_options){__VA_ARGS__})
symbols *subject_open(symbols_options options);

/* The file as it is now. */
const symbols_binary *subject_describe(const char *path);

/* That file's module, in a `symbols` of its own. */
symbols_module *subject_module(const char *path, symbols_detail detail);

/* The start of the `nth` symbol, from 0, whose name as nm shows it matches an extended regular
 * expression in full. */
uint64_t subject_nth_address(const char *path, const char *pattern, int nth);
uint64_t subject_address(const char *path, const char *pattern);

/* The number that a command prints in hexadecimal. */
uint64_t subject_hex(outcome printed);

/* The function that is not inlined at an address. */
const symbols_function *subject_function(symbols_module *module, uint64_t address);

#define assert_named(module, address, expected)                                                    \
    cr_assert_str_eq(subject_function(module, address)->name, expected,                            \
                     "the name is '%s', not '%s'", subject_function(module, address)->name,        \
                     expected)

/* All notes, one a line, each after "warning: " or "hint: ". */
const char *subject_notes(const symbols *all);

#define assert_no_notes(all) cr_assert_str_empty(subject_notes(all), "%s", subject_notes(all))

/* The addresses of the instructions in .text, one a line in hexadecimal, without padding. */
const char *subject_instructions(const char *path);

/* Fails unless, at each instruction of `reference` that has a line, `module` gives the functions,
 * files and lines that `oracle` (addr2line or llvm-addr2line) gives there. */
void subject_assert_agrees(symbols_module *module, const char *reference, const char *oracle);
