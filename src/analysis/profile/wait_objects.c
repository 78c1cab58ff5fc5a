#include "analysis/profile/wait_objects.h"

#include <inttypes.h>

#include "analysis/recording/waits/stream.h"

map wait_objects_index(const recording *run)
{
    map index = {0};
    array_each(object, &run->wait_objects)
        map_intern(&index, object->process, object->number, object - run->wait_objects.items);
    return index;
}

const recording_wait_object *wait_objects_find(const map *index, const recording *run,
                                               const recording_thread *thread,
                                               const recording_sample *sample)
{
    uint32_t place = sample->stream == STREAM_WAIT
                         ? map_get(index, thread->process, wait_detail_of(sample).object)
                         : MAP_ABSENT;
    return place == MAP_ABSENT ? NULL : &run->wait_objects.items[place];
}

const char *wait_objects_name(code_names *names, const recording_wait_object *object, arena *memory)
{
    const recording *run = names->run;
    if (object->path)
        return object->path;
    if (object->lock.module != RECORDING_NONE)
        return symbols_name_variable(code_names_module(names, object->lock.module),
                                     object->lock.address, memory);
    const char *address = arena_format(memory, "0x%" PRIx64, object->lock.address);
    return run->processes.count == 1 ? address
                                     : arena_format(memory, "%s in pid %d", address,
                                                    run->processes.items[object->process].pid);
}
