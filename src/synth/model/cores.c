#include "synth/model/cores.h"

#include <math.h>

unsigned cores_count(const load_model *model)
{
    const model_slice *slices = model->slices.items;
    unsigned count = model->slices.count && slices->has_core;
    while (count && count < model->slices.count && slices[count].core != slices->core)
        count++;
    return count;
}

static bool is_in_place(const load_model *model, unsigned count, const model_slice *slice)
{
    const model_slice *slices = model->slices.items;
    size_t index = model->slices.count;
    if (index >= count && slice->core != slices[index - count].core)
        return false;
    for (size_t i = 0; index < count && i < index; i++)
        if (slices[i].core == slice->core)
            return false;
    return index % count == 0 || slice->seconds == slices[index - 1].seconds;
}

bool cores_allow(const load_model *model, unsigned count, const model_slice *slice, failure *why)
{
    if (slice->has_core != (count > 0))
        return fail(why, "only some slices have a core: give one to all of them, or to none");
    if (!count)
        return true;
    if (slice->instructions || !isnan(slice->targets.of[METRIC_RSS]) || slice->memory)
        return fail(why, "a core has no rss, memory or instructions of its own: remove them");
    if (slice->threads > 1)
        return fail(why, "a core has one thread, and a cpu of at most 1: lower it, or remove core");
    return is_in_place(model, count, slice) ||
           fail(why, "core %u is out of step: give every core the same times, once each",
                slice->core);
}

load_model cores_map(const load_model *model,
                     load_model (*change)(const load_model *part, const void *context),
                     const void *context)
{
    unsigned count = cores_count(model);
    if (!count)
        return change(model, context);
    load_model result = {model->source, model->meter, .caches = model->caches}, part = result;
    for (unsigned core = 0; core < count; core++) {
        part.slices.count = 0;
        for (size_t i = core; i < model->slices.count; i += count)
            array_push(&part.slices, model->slices.items[i])->has_core = false;
        load_model changed = change(&part, context);
        for (size_t i = 0; i < changed.slices.count; i++) {
            model_slice *slice = array_slot(&result.slices, i * count + core);
            *slice = changed.slices.items[i];
            slice->has_core = true;
            slice->core = model->slices.items[core].core;
            slice->threads = 1;
        }
        model_free(&changed);
    }
    model_free(&part);
    return result;
}
