/* libunwind keeps its rules in a private form. We learn one by having it unwind a frame whose
 * registers are symbols: values that no real address has, and that survive adding an offset. What
 * comes out says which register, offset and load each of the caller's values came from. */
#include "agent/unwind/tables.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <libunwind.h>
#include <string.h>
#include <sys/stat.h>

#include "agent/guest/libc.h"
#include "agent/guest/system.h"
#include "config.h"

#define STRING_(name) #name
#define LINK_NAME(name) STRING_(name)

static struct {
    unw_addr_space_t space;
    typeof(unw_init_remote) *init_remote;
    typeof(unw_reg_states_iterate) *iterate_states;
    typeof(unw_apply_reg_state) *apply_state;
    typeof(unw_get_reg) *get_register;
    int (*search_table)(unw_addr_space_t, unw_word_t, unw_dyn_info_t *, unw_proc_info_t *, int,
                        void *);
} library;

/* Symbols 0 to REGISTER_COUNT - 1 are registers, and the rest are the results of loads. */
enum { MAX_LOADS = 48, SYMBOL_SHIFT = 40, READ_BUDGET = 1 << 20 };
#define SYMBOL_TAG 0x5ec7ULL

typedef struct {
    const module *in;
    uint64_t address;
    uint64_t tables_start, tables_end; /* The only real memory that libunwind may read. */
    unsigned reads;                    /* Ends an expression that loops. */
    bool used_address;                 /* The rule depends on it, as in a PLT. */
    unsigned load_count;
    uint64_t loads[MAX_LOADS];
    unwind_rule rule;
    uint64_t start, end;
} query;

static uint64_t symbol(unsigned number)
{
    return SYMBOL_TAG << 48 | (uint64_t)number << SYMBOL_SHIFT | 1ULL << (SYMBOL_SHIFT - 1);
}

/* Which symbol a value is an offset from, or -1. */
static int symbol_in(uint64_t value)
{
    return value >> 48 == SYMBOL_TAG ? (int)(value >> SYMBOL_SHIFT & 0xff) : -1;
}

static int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
                         void *context)
{
    (void)space;
    query *asked = context;
    if (write || asked->reads++ > READ_BUDGET)
        return -UNW_EINVAL;
    if (address >= asked->tables_start && address <= asked->tables_end - sizeof *value) {
        __builtin_memcpy(value, (const void *)address, sizeof *value);
        return 0;
    }
    /* Code with destructors has a pointer to its exception runtime, kept among the module's data.
     * libunwind follows it, and no rule depends on it. */
    if (modules_segment(asked->in, address)) {
        *value = 0;
        return 0;
    }
    if (symbol_in(address) < 0 || asked->load_count == MAX_LOADS)
        return -UNW_EINVAL;
    *value = symbol(REGISTER_COUNT + asked->load_count);
    asked->loads[asked->load_count++] = address;
    return 0;
}

static int access_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value,
                           int write, void *context)
{
    (void)space;
    query *asked = context;
    if (!write && number == PROGRAM_COUNTER) {
        asked->used_address = true;
        *value = asked->address;
        return 0;
    }
    if (write || number < 0 || number >= REGISTER_COUNT)
        return -UNW_EBADREG;
    *value = symbol((unsigned)number);
    return 0;
}

static int find_procedure(unw_addr_space_t space, unw_word_t address, unw_proc_info_t *procedure,
                          int need_rules, void *context)
{
    /* Version 1, and the encodings that every linker writes: a sorted table of 32-bit offsets. */
    static const uint8_t expected[] = {1, 0x1b, 0x03, 0x3b};
    const query *asked = context;
    const uint8_t *header = asked->in->eh_frame_header;
    if (__builtin_memcmp(header, expected, sizeof expected))
        return -UNW_ENOINFO;
    unw_dyn_info_t table = {
        .start_ip = address,
        .end_ip = asked->in->end,
        .format = UNW_INFO_FORMAT_REMOTE_TABLE,
        .u.rti = {.segbase = (unw_word_t)header,
                  .table_len = ((const uint32_t *)header)[2],
                  .table_data = (unw_word_t)header + 12},
    };
    return library.search_table(space, address, &table, procedure, need_rules, context);
}

static void put_procedure(unw_addr_space_t space, unw_proc_info_t *procedure, void *context)
{
    (void)space, (void)procedure, (void)context;
}

static int find_no_generated_code(unw_addr_space_t space, unw_word_t *list, void *context)
{
    (void)space, (void)context;
    *list = 0;
    return -UNW_ENOINFO;
}

static term make_term(term_kind kind, int base, uint64_t offset)
{
    term made = {kind, (unsigned)base, (int)offset};
    bool fits = made.offset == (int64_t)offset && base >= 0 && base < REGISTER_COUNT;
    return fits ? made : (term){TERM_LOST, 0, 0};
}

/* What a symbol stands for. `cfa` is 0 while that is not known. */
static term explain_symbol(const query *asked, int number, uint64_t cfa)
{
    if (number < REGISTER_COUNT || number >= REGISTER_COUNT + (int)asked->load_count)
        return make_term(TERM_REGISTER, number, 0);
    uint64_t address = asked->loads[number - REGISTER_COUNT];
    int base = symbol_in(address);
    if (base == symbol_in(cfa))
        return make_term(TERM_LOAD_CFA, 0, address - cfa);
    return make_term(TERM_LOAD, base, address - symbol((unsigned)base));
}

static term explain_register(const query *asked, unw_cursor_t *caller, int number, uint64_t cfa)
{
    unw_word_t value;
    if (library.get_register(caller, number, &value) || value != symbol((unsigned)symbol_in(value)))
        return (term){TERM_LOST, 0, 0};
    return explain_symbol(asked, symbol_in(value), cfa);
}

static unwind_rule learn_rule(query *asked, void *state)
{
    unw_cursor_t cursor;
    unw_word_t cfa;
    if (library.init_remote(&cursor, library.space, asked))
        return (unwind_rule){.kind = RULE_NONE};
    asked->used_address = false;
    int status = library.apply_state(&cursor, state);
    if (status <= 0 || library.get_register(&cursor, REGISTER_SP, &cfa))
        return (unwind_rule){.kind = status == 0 ? RULE_OUTERMOST : RULE_NONE};

    int64_t offset = (int64_t)(cfa - symbol((unsigned)symbol_in(cfa)));
    return (unwind_rule){
        .kind = offset == (int32_t)offset ? RULE_STEP : RULE_NONE,
        .cfa = explain_symbol(asked, symbol_in(cfa), 0),
        .cfa_offset = (int32_t)offset,
        .return_address = explain_register(asked, &cursor, REGISTER_RETURN, cfa),
        .frame_pointer = explain_register(asked, &cursor, REGISTER_FP, cfa),
        .spare = explain_register(asked, &cursor, REGISTER_SPARE, cfa),
    };
}

/* On aarch64, the tables of glibc's lazy binding trampoline leave out the 16 bytes that the PLT has
 * pushed. That shows as a return address above the frame. */
static unwind_rule mend_rule(unwind_rule rule)
{
    if (ENTRY_CFA_OFFSET > 0 || rule.return_address.kind != TERM_LOAD_CFA ||
        rule.return_address.offset != 8)
        return rule;
    rule.cfa_offset += 16;
    rule.return_address.offset -= 16;
    rule.frame_pointer.offset -= rule.frame_pointer.kind == TERM_LOAD_CFA ? 16 : 0;
    rule.spare.offset -= rule.spare.kind == TERM_LOAD_CFA ? 16 : 0;
    return rule;
}

static int visit_state(void *context, void *state, size_t size, unw_word_t start, unw_word_t end)
{
    (void)size;
    query *asked = context;
    if (asked->address >= end)
        return 0;
    asked->rule = mend_rule(learn_rule(asked, state));
    if (!asked->used_address) {
        asked->start = start;
        asked->end = end;
    }
    return -UNW_ESTOPUNWIND;
}

/* The header and the tables that it points to share a segment. */
static bool find_tables(query *asked)
{
    const module *in = asked->in;
    uint64_t header = (uint64_t)in->eh_frame_header;
    const ElfW(Phdr) *segment = modules_segment(in, header);
    if (!segment)
        return false;
    asked->tables_start = (in->bias + segment->p_vaddr) & -sizeof(unw_word_t);
    asked->tables_end = (in->bias + segment->p_vaddr + segment->p_memsz + 7) & -sizeof(unw_word_t);
    return header + 12 <= asked->tables_end;
}

unwind_rule tables_read_rule(const module *in, uint64_t address, uint64_t *start, uint64_t *end)
{
    query asked = {.in = in, .address = address, .start = address, .end = address + 1};
    unw_cursor_t cursor;
    if (library.space && find_tables(&asked) &&
        !library.init_remote(&cursor, library.space, &asked))
        library.iterate_states(&cursor, visit_state, &asked);
    *start = asked.start;
    *end = asked.end;
    return asked.rule;
}

/* libunwind before 1.8 opens a pipe as it starts, for its local mode alone. It must not stay: the
 * program expects the lowest descriptors to be free. */
static bool initialize_without_pipe(void)
{
    int lowest[2] = {-1, -1};
    for (int i = 0; i < 2; i++)
        lowest[i] = (int)sys(openat, AT_FDCWD, "/", O_PATH | O_CLOEXEC);
    for (int i = 0; i < 2; i++)
        sys(close, lowest[i]);
    if (lowest[0] < 0 || lowest[1] < 0)
        return false;

    unw_cursor_t cursor;
    library.init_remote(&cursor, library.space, &(query){0});

    struct stat status = {0};
    for (int i = 0; i < 2; i++)
        if (sys(fstat, lowest[i], &status) || S_ISFIFO(status.st_mode))
            sys(close, lowest[i]);
    return true;
}

static bool is_in_libc(void *function)
{
    struct dl_find_object found, own;
    return !_dl_find_object(function, &found) && !_dl_find_object(libc.clock_gettime, &own) &&
           found.dlfo_link_map == own.dlfo_link_map;
}

/* libunwind calls these in our signal handler, where a sanitizer's versions would deadlock. Binding
 * it past them has its price: it also passes our sigprocmask, and liblzma the program's malloc. */
static void *open_library(void)
{
    if (is_in_libc(pthread_mutex_lock) && is_in_libc(memcpy) && is_in_libc(memset))
        return dlopen(LIBUNWIND_SONAME, RTLD_NOW | RTLD_LOCAL);
    /* A sanitizer's dlopen refuses that flag. */
    typeof(dlopen) *own_dlopen = dlvsym(RTLD_NEXT, "dlopen", "GLIBC_2.34");
    return own_dlopen ? own_dlopen(LIBUNWIND_SONAME, RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND) : NULL;
}

bool tables_start(void)
{
    static unw_accessors_t accessors = {
        .find_proc_info = find_procedure,
        .put_unwind_info = put_procedure,
        .get_dyn_info_list_addr = find_no_generated_code,
        .access_mem = access_memory,
        .access_reg = access_register,
    };
    void *handle = open_library();
    if (!handle) {
        dlerror(); /* The program must not find our error there. */
        return false;
    }
    typeof(unw_create_addr_space) *create_space = dlsym(handle, LINK_NAME(unw_create_addr_space));
    library.init_remote = dlsym(handle, LINK_NAME(unw_init_remote));
    library.iterate_states = dlsym(handle, LINK_NAME(unw_reg_states_iterate));
    library.apply_state = dlsym(handle, LINK_NAME(unw_apply_reg_state));
    library.get_register = dlsym(handle, LINK_NAME(unw_get_reg));
    library.search_table = dlsym(handle, LINK_NAME(UNW_OBJ(dwarf_search_unwind_table)));
    if (!create_space || !library.init_remote || !library.iterate_states || !library.apply_state ||
        !library.get_register || !library.search_table ||
        !(library.space = create_space(&accessors, 0)))
        return false;
    if (!initialize_without_pipe())
        library.space = NULL;
    return library.space;
}
