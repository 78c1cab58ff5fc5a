#include "symbols/demangle.h"

#include <ctype.h>
#include <libiberty/demangle.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "symbols/fortran_name.h"
#include "symbols/openmp.h"

static const char *const clone_marks[] = {"cold",       "part",        "isra", "constprop",
                                          "localalias", "specialized", NULL};
static const char *const private_marks[] = {"lto_priv", "llvm", "__uniq", NULL};

/* Whether `at` starts with one of `marks` as a whole word. */
static bool is_marked(const char *at, const char *const *marks)
{
    size_t length = strcspn(at, ".@");
    for (; *marks; marks++)
        if (strlen(*marks) == length && !strncmp(at, *marks, length))
            return true;
    return false;
}

/* Whether all that follows a dot is marks and numbers. Go's "pkg.part.Read" is a name. */
static bool is_suffix(const char *dot, const char *end)
{
    for (; dot < end; dot += 1 + strcspn(dot + 1, ".@"))
        if (!isdigit((unsigned char)dot[1]) && !is_marked(dot + 1, clone_marks) &&
            !is_marked(dot + 1, private_marks))
            return false;
    return true;
}

static size_t length_before(const char *symbol, size_t length, const char *const *marks)
{
    for (size_t i = 1; i < length; i++)
        if (symbol[i] == '.' && is_marked(symbol + i + 1, marks) &&
            is_suffix(symbol + i, symbol + length))
            return i;
    return length;
}

size_t demangle_stem_length(const char *symbol)
{
    return length_before(symbol, *symbol ? 1 + strcspn(symbol + 1, "@") : 0, clone_marks);
}

enum {
    STYLE = DMGL_PARAMS | DMGL_ANSI,
    /* libiberty refuses longer C++ symbols, since it needs stack in proportion to their length. */
    MAX_SHORT_SYMBOL = 1024,
    STACK_BYTES_PER_CHARACTER = 1024, /* About four times the most that it takes. */
    BASE_STACK_BYTES = 1 << 20,       /* For printing, whose depth libiberty bounds itself. */
    /* Back references let a symbol stand for a name that is exponentially longer. */
    MAX_NAME_BYTES = 1 << 20,
    MAX_D_SYMBOL =
        16 * 1024, /* Its demangler recurses with no limit; this fits in 8 MiB of stack. */
};

typedef struct {
    const char *symbol;
    ARRAY(char) name;
    jmp_buf when_too_long;
    bool is_done;
} cxx_demangling;

static void add_piece(const char *piece, size_t length, void *context)
{
    cxx_demangling *job = context;
    if (job->name.count > MAX_NAME_BYTES)
        longjmp(job->when_too_long, 1); /* This form of the demangler allocates nothing. */
    array_append(&job->name, piece, length);
}

static void *run_demangler(void *context)
{
    cxx_demangling *volatile job = context;
    if (!setjmp(job->when_too_long))
        job->is_done =
            cplus_demangle_v3_callback(job->symbol, STYLE | DMGL_NO_RECURSE_LIMIT, add_piece, job);
    return NULL;
}

static void run_on_large_stack(cxx_demangling *job, size_t length)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, BASE_STACK_BYTES + length * STACK_BYTES_PER_CHARACTER);
    if (!pthread_create(&thread, &attributes, run_demangler, job))
        pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
}

static const char *demangle_cxx(arena *memory, const char *symbol)
{
    cxx_demangling job = {.symbol = symbol};
    size_t length = strlen(symbol);
    if (length <= MAX_SHORT_SYMBOL)
        run_demangler(&job);
    else if (length <= MAX_NAME_BYTES)
        run_on_large_stack(&job, length);
    const char *name = job.is_done ? arena_copy(memory, job.name.items, job.name.count) : NULL;
    array_free(&job.name);
    return name;
}

/* Rust comes before C++, since its older symbols are valid C++ too. */
static const char *demangle_language(arena *memory, const char *symbol)
{
    char *plain = rust_demangle(symbol, STYLE);
    if (!plain && !strncmp(symbol, "_D", 2) && strlen(symbol) <= MAX_D_SYMBOL)
        plain = dlang_demangle(symbol, STYLE);
    const char *name = plain ? arena_string(memory, plain) : demangle_cxx(memory, symbol);
    free(plain);
    return name ?: fortran_name_demangle(memory, symbol) ?: symbol;
}

const char *demangle(arena *memory, const char *symbol)
{
    size_t length = length_before(symbol, demangle_stem_length(symbol), private_marks);
    char *stem = arena_copy(memory, symbol, length);
    const char *region = openmp_cut_region(memory, stem);
    const char *name = demangle_language(memory, stem);
    return region ? arena_format(memory, "%s%s%s", name, *name ? " " : "", region) : name;
}

bool demangle_is_rust(const char *symbol)
{
    char *plain = rust_demangle(symbol, 0);
    bool is_rust = plain;
    free(plain);
    return is_rust;
}
