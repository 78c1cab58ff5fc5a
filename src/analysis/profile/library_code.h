/* Recognises the code that a user did not write, by its path or by its name.
 * docs/internals/own-code.md gives the rules. */
#pragma once

#include "analysis/profile/code_names.h"

/* Whether a source file or a binary lies in a directory of the system, a toolchain or a package
 * manager. It may look at the directories on disk. */
bool library_holds_path(const char *path);

/* Whether a function that has no source is named as a library's are. */
bool library_has_name(const symbols_function *function);

/* Whether a function only copies or destroys an object, and was written by the compiler. Its line
 * is that of the type, where nothing can be changed. */
bool library_is_generated(const symbols_function *function);

/* How a call of it is named: bare, and the same for its stub in a PLT. */
const char *library_call_name(arena *memory, const symbols_function *function);

/* The bare name by which a caller's location calls into another module, or NULL. */
const char *library_imported_call(arena *memory, code_names *names, uint32_t location);

/* What a function can be, among the outermost frames of a whole stack. */
typedef enum {
    START_PROGRAM, /* The program's work. */
    START_RUNTIME, /* On the way to main() or to a thread's function, if all above it is too. */
    START_ENTRY,   /* The same, whatever is above it: Rust's main() calls its runtime. */
} start_role;

start_role library_start_role(const symbols_function *function);
