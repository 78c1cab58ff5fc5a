#include "heap/next.h"

#include <dlfcn.h>
#include <errno.h>
#include <gnu/libc-version.h>
#include <link.h>
#include <unistd.h>

#include "base/macros.h"

/* Until `next` is filled. Before glibc 2.34, dlsym() asks for memory, and does without. */
#define FIRST_CALL(type, name, parameters, arguments, failure)                                     \
    static type first_##name parameters                                                            \
    {                                                                                              \
        next_find();                                                                               \
        return next.name == first_##name ? (failure) : next.name arguments;                        \
    }

FIRST_CALL(void *, malloc, (size_t size), (size), NULL)
FIRST_CALL(void *, valloc, (size_t size), (size), NULL)
FIRST_CALL(void *, pvalloc, (size_t size), (size), NULL)
FIRST_CALL(void *, calloc, (size_t count, size_t size), (count, size), NULL)
FIRST_CALL(void *, memalign, (size_t alignment, size_t size), (alignment, size), NULL)
FIRST_CALL(void *, aligned_alloc, (size_t alignment, size_t size), (alignment, size), NULL)
FIRST_CALL(void *, realloc, (void *block, size_t size), (block, size), NULL)
FIRST_CALL(int, posix_memalign, (void **block, size_t alignment, size_t size),
           (block, alignment, size), ENOMEM)

static void first_free(void *block)
{
    next_find();
    if (next.free != first_free)
        next.free(block);
}

next_functions next = {.malloc = first_malloc,
                       .valloc = first_valloc,
                       .pvalloc = first_pvalloc,
                       .free = first_free,
                       .calloc = first_calloc,
                       .memalign = first_memalign,
                       .aligned_alloc = first_aligned_alloc,
                       .realloc = first_realloc,
                       .posix_memalign = first_posix_memalign};

typedef struct {
    uint64_t address;
    heap_code_range found;
    uint32_t flags;
} segment_search;

static int search_segments(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    segment_search *search = context;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        heap_code_range range = {object->dlpi_addr + segment->p_vaddr, segment->p_memsz};
        if (segment->p_type == PT_LOAD && search->address - range.start < range.size)
            *search = (segment_search){search->address, range, segment->p_flags};
    }
    return search->found.size > 0;
}

static segment_search segment_of(const void *address)
{
    segment_search search = {.address = (uint64_t)address};
    dl_iterate_phdr(search_segments, &search);
    return search;
}

static bool holds(heap_code_range code, const void *function)
{
    return (uint64_t)function - code.start < code.size;
}

/* The entry of a dynamic symbol table that names this function, or NULL. */
static ElfW(Sym) * symbol_of(void *function)
{
    Dl_info place;
    void *symbol = NULL;
    return function && dladdr1(function, &place, &symbol, RTLD_DL_SYMENT) ? symbol : NULL;
}

/* A C program may load C++ later, into a scope where RTLD_NEXT cannot look, and with operators of
 * its own. So where ours are not needed we take them back: the loader passes over a symbol whose
 * value is 0. What has been bound to one already came with the program, and so has a next. */
static void withdraw(void *wrapper)
{
    ElfW(Sym) *symbol = symbol_of(wrapper);
    if (!symbol || segment_of(symbol).flags != PF_R)
        return;
    uint64_t page_size = (uint64_t)getpagesize();
    void *page = (void *)((uint64_t)&symbol->st_value & -page_size);
    if (mprotect(page, page_size, PROT_READ | PROT_WRITE) == 0) {
        symbol->st_value = 0;
        mprotect(page, page_size, PROT_READ);
    }
}

#define DECLARE_NEW(name) new_form name;
#define DECLARE_DELETE(name) delete_form name;
NEW_FORMS(DECLARE_NEW)
DELETE_FORMS(DECLARE_DELETE)

static void find_operators(void)
{
    bool has_any = dlsym(RTLD_NEXT, "_Znwm");
#define FIND_OPERATOR(name) next.name = has_any ? dlsym(RTLD_NEXT, #name) : NULL;
    NEW_FORMS(FIND_OPERATOR)
    DELETE_FORMS(FIND_OPERATOR)
}

void next_examine(void)
{
    heap_code_range allocator = segment_of(next.malloc).found;
    void *usable_size = dlsym(RTLD_NEXT, "malloc_usable_size");
    next.usable_size = holds(allocator, usable_size) ? usable_size : NULL;
    if (!holds(allocator, gnu_get_libc_version))
        next.allocator = allocator;
    next.has_own_new = holds(allocator, next._Znwm);
#define WITHDRAW_IF_NEEDLESS(name)                                                                 \
    if (!next.has_own_new || !next.name)                                                           \
        withdraw(name);
    NEW_FORMS(WITHDRAW_IF_NEEDLESS)
    DELETE_FORMS(WITHDRAW_IF_NEEDLESS)
    dlerror(); /* The program must not find our failures there. */
}

void next_find(void)
{
    static bool has_begun; /* Making a thread takes memory, so there is only one yet. */
    if (has_begun)
        return;
    has_begun = true;
    int error = errno;
#define FIND(name) next.name = dlsym(RTLD_NEXT, #name)
    FIND(free), FIND(malloc), FIND(calloc), FIND(realloc);
    FIND(posix_memalign), FIND(aligned_alloc), FIND(memalign), FIND(valloc), FIND(pvalloc);
    FIND(mmap), FIND(munmap), FIND(mremap);
    find_operators();
    if (!next_is_sanitizer())
        next_examine();
    errno = error;
}

/* A program that was linked with its C++ library has operators that come before the next ones. */
static heap_code_range code_of_new(const char *name, new_form *next_form)
{
    void *candidates[] = {dlsym(RTLD_DEFAULT, name), next_form};
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        const ElfW(Sym) *symbol = symbol_of(candidates[i]);
        if (symbol && symbol->st_size)
            return (heap_code_range){(uint64_t)candidates[i], symbol->st_size};
    }
    return (heap_code_range){0};
}

void next_describe(heap_library *library)
{
    heap_code_range *code = library->new_code;
#define DESCRIBE(name) *code++ = code_of_new(#name, next.name);
    NEW_FORMS(DESCRIBE)
    dlerror();
    library->mmap_code = (uint64_t)next.mmap;
}
