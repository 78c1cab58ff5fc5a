#include "analysis/variables/module_data.h"

#include <fnmatch.h>

#include "analysis/variables/locals.h"
#include "analysis/variables/statics.h"
#include "base/macros.h"

static bool matches(const char *string, const char *const *patterns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (fnmatch(patterns[i], string, 0) == 0)
            return true;
    return false;
}

bool module_data_is_system_source(const char *path)
{
    static const char *const patterns[] = {
        "/usr/include/*", "/usr/lib/*",       "*/include/c++/*", "*/lib/gcc/*",     "*/lib/clang/*",
        "/rustc/*",       "*/libstdc++-v3/*", "*/libgfortran/*", "*/rustlib/src/*",
    };
    return matches(path, patterns, COUNT_OF(patterns));
}

module_data *module_data_create(catalog *all, symbols_module *names)
{
    static const char *const runtimes[] = {
        "ld-linux*",     "libc.so*",    "libm.so*",    "libpthread.so*",  "libgcc_s.so*",
        "libstdc++.so*", "libc++*.so*", "libgomp.so*", "libgfortran.so*", "libomp.so*",
        "vgpreload_*",   "libsect*",    "\\[vdso\\]",
    };
    module_data *module = memory_allocate(1, sizeof *module);
    const char *name = symbols_module_name(names);
    *module = (module_data){all, names, name, matches(name, runtimes, COUNT_OF(runtimes)),
                            .types.memory = &all->memory};
    return module;
}

void module_data_open(module_data *module)
{
    if (module->is_open)
        return;
    module->is_open = true;
    module->files = module_files_of(module->names);
    const binary *files = module->files.files;
    module->code = machine_code_of(files->file);
    if (module->is_runtime)
        module->files.debug = NULL;
    if (!files->file && !files->separate && !module->is_sampled)
        notes_add(module->files.notes, NOTES_WARNING,
                  "%s %s, so its variables have no names: trace it again, or put the traced build "
                  "in a --debug-dir",
                  files->search.binary_path, files->loss);
}

void module_data_free(module_data *module)
{
    statics_free(module->statics);
    array_each(function, &module->functions)
        locals_free(*function);
    array_free(&module->functions);
    map_free(&module->function_by_address);
    map_free(&module->function_by_entry);
    type_reader_free(&module->types);
    free(module);
}
