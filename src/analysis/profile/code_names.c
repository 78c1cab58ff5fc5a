#include "analysis/profile/code_names.h"

#include "analysis/profile/trimmed_stacks.h"

bool code_names_open(code_names *names, const recording *run, const char *directory,
                     const symbols_options *options, failure *why)
{
    *names = (code_names){.run = run, .symbols = symbols_open(options, why)};
    if (!names->symbols)
        return false;
    symbols_load_names(names->symbols, directory);
    names->modules = memory_allocate(run->modules.count, sizeof *names->modules);
    names->locations = memory_allocate(run->locations.count, sizeof *names->locations);
    return true;
}

void code_names_close(code_names *names)
{
    trimmed_stacks_undo(names);
    symbols_close(names->symbols);
    free(names->modules);
    free(names->locations);
}

void code_names_move(code_names *names, const recording *run)
{
    trimmed_stacks_undo(names);
    free(names->modules);
    free(names->locations);
    names->run = run;
    names->modules = memory_allocate(run->modules.count, sizeof *names->modules);
    names->locations = memory_allocate(run->locations.count, sizeof *names->locations);
}

static symbols_module *add_module(code_names *names, const recording_module *module)
{
    const recording_process *process = &names->run->processes.items[module->process];
    if (!module->path)
        return symbols_add_process(names->symbols,
                                   &(symbols_process){process->host, process->pid,
                                                      process->start_wall_ns, process->program});
    return symbols_add_binary(names->symbols, &(symbols_binary){module->path, module->build_id,
                                                                module->build_id_size, module->size,
                                                                module->modified_ns});
}

symbols_module *code_names_module(code_names *names, uint32_t module)
{
    if (!names->modules[module])
        names->modules[module] = add_module(names, &names->run->modules.items[module]);
    return names->modules[module];
}

const symbols_location *code_names_location(code_names *names, uint32_t location)
{
    const recording_location *place = &names->run->locations.items[location];
    if (names->locations[location])
        return names->locations[location];
    symbols_module *module = code_names_module(names, place->module);
    bool is_gap = place->address == ADDRESS_OF_GAP;
    if (!is_gap && place->address != ADDRESS_OF_CPU_WAIT)
        return names->locations[location] = symbols_find(module, place->address);
    const symbols_location **shared = is_gap ? &names->gap : &names->cpu_wait;
    if (!*shared)
        *shared = symbols_stand_in(module, is_gap ? "(gap)" : "(waiting for a CPU)");
    return names->locations[location] = *shared;
}
