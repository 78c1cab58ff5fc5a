#include "symbols/libdwarf_adapter.h"

#include <elf.h>
#include <stdlib.h>

#include "base/memory.h"
#include "config.h"

#if LIBDWARF_2021
typedef Dwarf_Half section_index;
typedef Dwarf_Endianness byte_order;
typedef Dwarf_Obj_Access_Section section_description;
typedef Dwarf_Obj_Access_Methods object_methods;
typedef Dwarf_Obj_Access_Interface object_interface;
#define ORDER_LITTLE DW_OBJECT_LSB
#define SECTION_FIELD(name) name
#define METHOD(name) name
#define FINISH(handle) dwarf_object_finish(handle, LIBDWARF_QUIET)
#else
typedef typeof(_Generic(((Dwarf_Obj_Access_Methods_a *)0)->om_load_section,
                        int (*)(void *, Dwarf_Half, Dwarf_Small **, int *)
                        : (Dwarf_Half)0, /* Before 0.7. */
                          default
                        : (Dwarf_Unsigned)0)) section_index;
typedef Dwarf_Small byte_order;
typedef Dwarf_Obj_Access_Section_a section_description;
typedef Dwarf_Obj_Access_Methods_a object_methods;
typedef Dwarf_Obj_Access_Interface_a object_interface;
#define ORDER_LITTLE DW_END_little
#define SECTION_FIELD(name) as_##name
#define METHOD(name) om_##name
#define FINISH(handle) dwarf_object_finish(handle)
#endif

struct libdwarf_session {
    libdwarf_sections sections;
    object_interface interface;
    Dwarf_Debug handle;
    libdwarf_session *shared;
};

const char *libdwarf_section_name(libdwarf_section which, bool is_split)
{
    static const char *const names[LIBDWARF_SECTION_COUNT][2] = {
        [LIBDWARF_INFO] = {".debug_info", ".debug_info.dwo"},
        [LIBDWARF_ABBREV] = {".debug_abbrev", ".debug_abbrev.dwo"},
        [LIBDWARF_STR] = {".debug_str", ".debug_str.dwo"},
        [LIBDWARF_STR_OFFSETS] = {".debug_str_offsets", ".debug_str_offsets.dwo"},
        [LIBDWARF_ADDR] = {".debug_addr"},
        [LIBDWARF_LINE] = {".debug_line"},
        [LIBDWARF_LINE_STR] = {".debug_line_str"},
    };
    return names[which][is_split] ?: "";
}

static int describe_section(void *object, section_index index, section_description *section,
                            int *error)
{
    (void)error;
    const libdwarf_sections *sections = object;
    size_t size = bytes_left(sections->bytes[index]);
    *section = (section_description){
        .SECTION_FIELD(name) = size ? libdwarf_section_name(index, sections->is_split) : "",
        .SECTION_FIELD(type) = size ? SHT_PROGBITS : SHT_NULL,
        .SECTION_FIELD(size) = size};
    return DW_DLV_OK;
}

static int load_section(void *object, section_index index, Dwarf_Small **bytes, int *error)
{
    (void)error;
    *bytes = (Dwarf_Small *)((const libdwarf_sections *)object)->bytes[index].at;
    return *bytes ? DW_DLV_OK : DW_DLV_NO_ENTRY;
}

#define CONSTANT_METHOD(type, name, value)                                                         \
    static type name(void *object)                                                                 \
    {                                                                                              \
        (void)object;                                                                              \
        return value;                                                                              \
    }

CONSTANT_METHOD(byte_order, get_byte_order, ORDER_LITTLE)
CONSTANT_METHOD(Dwarf_Small, get_length_size, 4)
CONSTANT_METHOD(Dwarf_Small, get_pointer_size, 8)
CONSTANT_METHOD(Dwarf_Unsigned, get_section_count, LIBDWARF_SECTION_COUNT)

#if !LIBDWARF_2021
/* libdwarf holds the sizes that it reads against this. */
static Dwarf_Unsigned get_filesize(void *object)
{
    Dwarf_Unsigned size = sizeof(Elf64_Ehdr) + LIBDWARF_SECTION_COUNT * sizeof(Elf64_Shdr);
    for (int i = 0; i < LIBDWARF_SECTION_COUNT; i++)
        size += bytes_left(((const libdwarf_sections *)object)->bytes[i]);
    return size;
}
#endif

static const object_methods methods = {
    .METHOD(get_section_info) = describe_section,
    .METHOD(get_byte_order) = get_byte_order,
    .METHOD(get_length_size) = get_length_size,
    .METHOD(get_pointer_size) = get_pointer_size,
    .METHOD(get_section_count) = get_section_count,
    .METHOD(load_section) = load_section,
#if !LIBDWARF_2021
    .METHOD(get_filesize) = get_filesize,
#endif
};

libdwarf_session *libdwarf_open(const libdwarf_sections *sections, decoder shared_strings)
{
    libdwarf_session *session = memory_allocate(1, sizeof *session);
    session->sections = *sections;
    session->interface = (object_interface){&session->sections, &methods};
    Dwarf_Error error = NULL;
    if (dwarf_object_init_b(&session->interface, NULL, NULL, DW_GROUPNUMBER_ANY, &session->handle,
                            &error) != DW_DLV_OK) {
        if (error)
            dwarf_dealloc_error(NULL, error);
        free(session);
        return NULL;
    }
    if (bytes_left(shared_strings)) {
        libdwarf_sections shared = {.bytes[LIBDWARF_STR] = shared_strings};
        session->shared = libdwarf_open(&shared, (decoder){0});
    }
    if (session->shared)
        dwarf_set_tied_dbg(session->handle, session->shared->handle, LIBDWARF_QUIET);
    return session;
}

void libdwarf_close(libdwarf_session *session)
{
    if (!session)
        return;
    FINISH(session->handle);
    libdwarf_close(session->shared);
    free(session);
}

Dwarf_Debug libdwarf_handle(const libdwarf_session *session)
{
    return session->handle;
}

int libdwarf_next_sibling(const libdwarf_session *session, Dwarf_Die die, Dwarf_Die *next)
{
    int status = dwarf_siblingof_b(session->handle, die, true, next, LIBDWARF_QUIET);
    if (status != DW_DLV_OK)
        return status;
    Dwarf_Off from = 0, to = 0;
    dwarf_dieoffset(die, &from, LIBDWARF_QUIET);
    dwarf_dieoffset(*next, &to, LIBDWARF_QUIET);
    if (to > from)
        return DW_DLV_OK;
    dwarf_dealloc_die(*next);
    *next = NULL;
    return DW_DLV_ERROR;
}
