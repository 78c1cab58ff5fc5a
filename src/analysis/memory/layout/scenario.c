#include "analysis/memory/layout/scenario.h"

#include "base/choices.h"

static layout *find_layout(const scenario *self, const variables_variable *variable)
{
    array_each(each, &self->layouts)
        if (each->variable == variable)
            return each;
    return NULL;
}

static bool apply(scenario *self, const layout_change *change, const variables_variable *variable,
                  failure *why)
{
    if (!variable->is_named || !variable->size)
        return change_refuse(change, why, "the extent of %s is not known: change another variable",
                             variable->name);
    layout *old = find_layout(self, variable), fresh = {.variable = variable};
    for (change_kind kind = 0; old && kind < CHANGE_KINDS; kind++)
        fresh.changes[kind] = old->changes[kind];
    if (fresh.changes[change->kind])
        return change_refuse(change, why, "%s has this flag twice: give it once", variable->name);
    fresh.changes[change->kind] = change;
    if (!layout_build(&fresh, why)) {
        layout_free(&fresh);
        return false;
    }
    if (old)
        layout_free(old);
    *(old ?: array_push(&self->layouts, fresh)) = fresh;
    return true;
}

static bool resolve_change(scenario *self, const layout_change *change, const variables *data,
                           failure *why)
{
    near_choices known = {0};
    bool is_applied = false;
    /* If several variables of that name refuse the change, report the largest. */
    const variables_variable *largest = NULL;
    for (size_t i = 0; i < variables_count(data); i++) {
        const variables_variable *variable = variables_at(data, i);
        if (variable->is_named)
            choices_offer_near(&known, variable->name, change->variable);
        if (!variables_is_called(variable, change->variable))
            continue;
        failure reason;
        if (apply(self, change, variable, &reason)) {
            is_applied = true;
        } else if (!largest || variable->size > largest->size) {
            largest = variable;
            *why = reason;
        }
    }
    if (!is_applied)
        return !largest &&
               choices_refuse(choices_nearest(&known), "variable", change->variable, "trace", why);
    /* A pointer that takes the change must not hide that the block of its name did not. */
    array_each(each, &self->layouts)
        if (each->changes[change->kind] == change &&
            (!largest || each->variable->size >= largest->size))
            return true;
    return false;
}

bool scenario_resolve(scenario *self, const variables *data, failure *why)
{
    array_each(change, &self->changes)
        if (!resolve_change(self, change, data, why))
            return false;
    return true;
}

void scenario_free(scenario *self)
{
    array_each(each, &self->layouts)
        layout_free(each);
    array_free(&self->layouts);
    array_free(&self->changes);
}
