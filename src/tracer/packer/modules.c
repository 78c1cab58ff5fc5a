/* Tracks the binaries that a process maps, and finds in them the functions that the tool must
 * watch. */
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/macros.h"
#include "symbols/symbol_table.h"
#include "tracer/packer/mapped_file.h"
#include "tracer/packer/process.h"

/* A program may load libraries without end, and the usual limit is 1,024 descriptors. */
enum { MAX_HELD_DESCRIPTOR = 512 };

static const struct {
    const char *symbol;
    watch_role role;
} watched[] = {
    {"malloc", WATCH_MALLOC},
    {"calloc", WATCH_CALLOC},
    {"realloc", WATCH_REALLOC},
    {"reallocarray", WATCH_REALLOCARRAY},
    {"memalign", WATCH_MEMALIGN},
    {"aligned_alloc", WATCH_MEMALIGN},
    {"posix_memalign", WATCH_POSIX_MEMALIGN},
    {"valloc", WATCH_VALLOC},
    {"pvalloc", WATCH_VALLOC},
    {"free", WATCH_FREE},
    {"free_sized", WATCH_FREE},
    {"free_aligned_sized", WATCH_FREE},
    {"sect_agent_phase_begin", WATCH_PHASE_BEGIN},
    {"sect_agent_phase_end", WATCH_PHASE_END},
    {"sect_agent_counter", WATCH_COUNTER},
    {"sect_agent_pause", WATCH_PAUSE},
    {"sect_agent_resume", WATCH_RESUME},
};

/* The global operators of C++, and the parameters that make one an allocator's. */
static const struct {
    const char *prefix;
    watch_role role;
} operators[] = {
    {"_Znwm", WATCH_NEW},
    {"_Znam", WATCH_NEW_ARRAY},
    {"_ZdlPv", WATCH_FREE},
    {"_ZdaPv", WATCH_FREE},
};
static const char *const operator_parameters[] = {
    "",
    "m",
    "RKSt9nothrow_t",
    "St11align_val_t",
    "mSt11align_val_t",
    "St11align_val_tRKSt9nothrow_t",
};

static watch_role role_of(const char *symbol)
{
    for (size_t i = 0; symbol[0] != '_' && i < COUNT_OF(watched); i++)
        if (symbol[0] == watched[i].symbol[0] && strcmp(symbol, watched[i].symbol) == 0)
            return watched[i].role;
    for (size_t i = 0; symbol[0] == '_' && i < COUNT_OF(operators); i++) {
        size_t length = strlen(operators[i].prefix);
        if (strncmp(symbol, operators[i].prefix, length))
            continue;
        for (size_t j = 0; j < COUNT_OF(operator_parameters); j++)
            if (strcmp(symbol + length, operator_parameters[j]) == 0)
                return operators[i].role;
    }
    return WATCH_NONE;
}

static void find_watches(wire_ring *ring, elf_file *file, uint32_t table_type, uint64_t bias)
{
    symbol_table table = symbol_table_view(file, elf_file_section_of_type(file, table_type));
    for (size_t i = 0; i < symbol_table_count(&table); i++) {
        Elf64_Sym symbol = symbol_table_entry(&table, i);
        if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF)
            continue;
        watch_role role = role_of(symbol_table_name(&table, i));
        if (role && ring->watch_count < WIRE_MAX_WATCHES)
            ring->watches[ring->watch_count++] = (wire_watch){symbol.st_value + bias, role};
    }
}

/* False unless the file has a segment of code at `offset`, which is then at `address`. */
static bool read_layout(packed_module *module, const elf_file *file, uint64_t address,
                        uint64_t offset)
{
    uint64_t page = (uint64_t)getpagesize(), start = UINT64_MAX, end = 0;
    bool has_code = false;
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->handle, i, &segment); i++) {
        if (segment.p_type == PT_TLS)
            module->tls_size = segment.p_memsz;
        if (segment.p_type != PT_LOAD)
            continue;
        start = MIN(start, segment.p_vaddr / page * page);
        end = MAX(end, segment.p_vaddr + segment.p_memsz);
        if (!has_code && segment.p_flags & PF_X && offset >= segment.p_offset / page * page &&
            offset < segment.p_offset + segment.p_filesz) {
            module->bias = address - (segment.p_vaddr + offset - segment.p_offset);
            has_code = true;
        }
    }
    module->start = start + module->bias;
    module->end = end + module->bias;
    return has_code;
}

/* glibc gives each module with thread-locals the lowest number that is free. */
static uint64_t free_tls_number(const packed_process *process)
{
    for (uint64_t number = 1;; number++) {
        bool is_taken = false;
        array_each(module, &process->modules)
            is_taken |= module->is_loaded && module->tls_number == number;
        if (!is_taken)
            return number;
    }
}

static void add_module(packed_process *process, packed_module module, elf_file *file)
{
    size_t id_size = bytes_left(file->build_id);
    module.binary.build_id = arena_clone(&process->memory, file->build_id.at, id_size, 1);
    module.binary.build_id_size = id_size;
    module.binary.size = bytes_left(file->image);
    module.binary.modified_ns = file->modified_ns;
    array_push(&process->modules, module);

    wire_ring *ring = process->ring;
    const char *name = text_base_name(module.binary.path);
    if (!strncmp(name, "ld-", strlen("ld-")) || !strcmp(name, "ld.so")) {
        ring->loader_start = module.start;
        ring->loader_end = module.end;
    }
    find_watches(ring, file, SHT_DYNSYM, module.bias);
    find_watches(ring, file, SHT_SYMTAB, module.bias);
}

void modules_on_code_mapped(packed_process *process, decoder *fields)
{
    uint64_t address = decode_number(fields), offset = decode_number(fields);
    bool is_loaded_for_use = decode_number(fields);
    char *path = arena_string(&process->memory, bytes_copy_string(fields, &process->memory));
    process->ring->watch_count = 0;
    int held = modules_place(process, address).module ? -1 : mapped_file_open(process->pid, path);
    if (held < 0)
        return;
    packed_module module = {.binary.path = path, .is_loaded = true, .held_file = -1};
    failure unused;
    elf_file *file = elf_file_open(mapped_file_path(held, &process->memory), &unused);
    if (file && read_layout(&module, file, address, offset)) {
        module.tls_number = module.tls_size && is_loaded_for_use ? free_tls_number(process) : 0;
        bool will_stay = text_starts_with(path, "/usr/") && mapped_file_is_at(held, path);
        module.held_file = will_stay || held > MAX_HELD_DESCRIPTOR ? -1 : held;
        add_module(process, module, file);
    }
    if (module.held_file < 0)
        close(held);
    elf_file_close(file);
}

void modules_free(packed_process *process)
{
    array_each(module, &process->modules)
        if (module->held_file >= 0)
            close(module->held_file);
    array_free(&process->modules);
}

static void write_unload(packed_process *process, size_t index)
{
    writer_add(&process->writer, index);
    writer_end_record(&process->writer, TRACE_RECORD_UNLOAD);
}

void modules_on_unmapped(packed_process *process, uint64_t start, uint64_t size)
{
    for (size_t i = 0; i < process->modules.count; i++) {
        packed_module *module = &process->modules.items[i];
        if (!module->is_loaded || module->start - start >= size)
            continue;
        module->is_loaded = false;
        if (i < process->written_modules)
            write_unload(process, i);
    }
}

void modules_sync(packed_process *process)
{
    trace_writer *writer = &process->writer;
    for (; process->written_modules < process->modules.count; process->written_modules++) {
        const packed_module *module = &process->modules.items[process->written_modules];
        writer_add_text(writer, module->binary.path);
        writer_add_string(writer, module->binary.build_id, module->binary.build_id_size);
        uint64_t numbers[] = {module->binary.size, module->binary.modified_ns,
                              module->bias,        module->start,
                              module->end,         module->tls_size};
        for (size_t i = 0; i < COUNT_OF(numbers); i++)
            writer_add(writer, numbers[i]);
        writer_end_record(writer, TRACE_RECORD_MODULE);
        if (!module->is_loaded)
            write_unload(process, process->written_modules);
    }
}

code_place modules_place(const packed_process *process, uint64_t address)
{
    for (size_t i = process->modules.count; i--;) {
        const packed_module *module = &process->modules.items[i];
        if (module->is_loaded && address >= module->start && address < module->end)
            return (code_place){.address = address, .module = (uint32_t)i + 1};
    }
    return (code_place){.address = address};
}

void modules_write_place(packed_process *process, code_place place)
{
    writer_add(&process->writer, place.module);
    writer_add(&process->writer,
               place.address - (place.module ? process->modules.items[place.module - 1].bias : 0));
}

const symbols_location *modules_locate(packed_process *process, code_place place)
{
    if (!place.module)
        return NULL;
    packed_module *module = &process->modules.items[place.module - 1];
    module->names = module->names ?: symbols_add_binary(process->names, &module->binary);
    return symbols_find(module->names, place.address - module->bias);
}

static void locate_call(packed_process *process, code_place caller)
{
    caller.address--;
    modules_locate(process, caller);
}

/* Packers save one at a time, each adding to what the last one saved. The trace is usable without
 * the names, so a failure here is ignored. */
void modules_save_names(packed_process *process)
{
    const char *path = process->status->run.directory;
    int directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0)
        return;
    flock(directory, LOCK_EX);
    failure unused;
    symbols_close(process->names);
    process->names = symbols_open(&(symbols_options){.detail = SYMBOLS_TABLES}, &unused);
    symbols_load_names(process->names, path);
    array_each(module, &process->modules) {
        module->names = NULL;
        if (module->held_file >= 0)
            mapped_file_keep_if_lost(module->held_file, &module->binary, path);
    }
    array_each(code, &process->codes)
        if (process->blocks.items[code->first_block].index != UNWRITTEN)
            modules_locate(process, code->start);
    array_each(site, &process->sites)
        for (uint32_t i = 0; site->index != UNWRITTEN && i < site->depth; i++)
            locate_call(process, site->callers[i]);
    symbols_save_names(process->names, path, &unused);
    close(directory);
}
