/* Names the code of a trace. */
#include "analysis/trace/trace.h"

const symbols_location *trace_locate(symbols *names, const trace_process *process,
                                     trace_place place)
{
    symbols_process owner = {process->host, process->pid, process->start_wall_ns, process->program};
    symbols_module *module = place.module ? symbols_add_binary(names, &place.module->binary)
                                          : symbols_add_process(names, &owner);
    return symbols_find(module, trace_elf_address(place));
}
