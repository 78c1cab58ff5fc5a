/* Names the code of a trace. */
#include "analysis/trace/trace.h"

symbols_module *trace_module_names(symbols *names, const trace_process *process,
                                   const trace_module *module)
{
    symbols_process owner = {process->host, process->pid, process->start_wall_ns, process->program};
    return module ? symbols_add_binary(names, &module->binary) : symbols_add_process(names, &owner);
}

const symbols_location *trace_locate(symbols *names, const trace_process *process,
                                     trace_place place)
{
    return symbols_find(trace_module_names(names, process, place.module), trace_elf_address(place));
}
