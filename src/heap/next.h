/* The allocator behind our wrappers: the next definition of each function that we export. */
#pragma once

#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "session/heap_link.h"

#define EXPORTED __attribute__((visibility("default")))
#define CALLER() ((uint64_t)__builtin_extract_return_addr(__builtin_return_address(0)))

/* The forms of operator new and operator delete, by their mangled names. */
/* clang-format off */
#define NEW_FORMS(X)                                                                               \
    X(_Znwm) X(_ZnwmRKSt9nothrow_t) X(_ZnwmSt11align_val_t) X(_ZnwmSt11align_val_tRKSt9nothrow_t)  \
    X(_Znam) X(_ZnamRKSt9nothrow_t) X(_ZnamSt11align_val_t) X(_ZnamSt11align_val_tRKSt9nothrow_t)
#define DELETE_FORMS(X)                                                                            \
    X(_ZdlPv) X(_ZdlPvm) X(_ZdlPvRKSt9nothrow_t) X(_ZdlPvSt11align_val_t)                          \
    X(_ZdlPvmSt11align_val_t) X(_ZdlPvSt11align_val_tRKSt9nothrow_t)                               \
    X(_ZdaPv) X(_ZdaPvm) X(_ZdaPvRKSt9nothrow_t) X(_ZdaPvSt11align_val_t)                          \
    X(_ZdaPvmSt11align_val_t) X(_ZdaPvSt11align_val_tRKSt9nothrow_t)
/* clang-format on */

/* No form has more than three arguments, all in registers, so one type serves each family. */
typedef void *new_form(size_t size, uintptr_t second, uintptr_t third);
typedef void delete_form(void *block, uintptr_t second, uintptr_t third);

#define NEW_FIELD_(name) new_form *name;       /* NOLINT(bugprone-macro-parentheses) */
#define DELETE_FIELD_(name) delete_form *name; /* NOLINT(bugprone-macro-parentheses) */

typedef struct {
    /* Those of C can be called at any time. The first call finds them all. */
    typeof(malloc) *malloc, *valloc, *pvalloc;
    typeof(free) *free;
    typeof(calloc) *calloc, *memalign, *aligned_alloc;
    typeof(realloc) *realloc;
    typeof(posix_memalign) *posix_memalign;

    /* The rest are NULL until then. */
    typeof(malloc_usable_size) *usable_size; /* Stays NULL if the allocator has none of its own. */
    typeof(mmap) *mmap;
    typeof(munmap) *munmap;
    typeof(mremap) *mremap;
    NEW_FORMS(NEW_FIELD_)
    DELETE_FORMS(DELETE_FIELD_)

    bool has_own_new;          /* The allocator's operator new need not call malloc. */
    heap_code_range allocator; /* Its library; empty for the C library. */
} next_functions;

extern next_functions next;

/* Every sanitizer that has an allocator defines this. */
extern __attribute__((weak, visibility("default"))) void __sanitizer_get_allocated_size(void);

static inline bool next_is_sanitizer(void)
{
    return __sanitizer_get_allocated_size;
}

/* Fills `next`, the first time. Under a sanitizer it only finds the functions: the first call comes
 * as that starts, when its wrappers of dl_iterate_phdr() and the like would crash. */
void next_find(void);

/* The rest of next_find(), for when the sanitizer has started. */
void next_examine(void);

/* An allocator's calls of malloc and mmap serve a request that has been counted already. */
static inline bool next_is_allocator(uint64_t code)
{
    return code - next.allocator.start < next.allocator.size;
}

/* Fills in the library's `mmap_code` and `new_code`. */
void next_describe(heap_library *library);
