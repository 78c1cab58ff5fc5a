#include "analysis/data/subjects.h"

#include "analysis/profile/trimmed_stacks.h"
#include "base/hash.h"
#include "base/macros.h"
#include "base/short_name.h"

bool data_subjects_exist(const recording *run, failure *why)
{
    return recording_has_flag(run, PROCESS_DATA) ||
           fail(why, "this recording has no addresses of data: record again with --data");
}

void data_subjects_open(data_subjects *all, code_names *names)
{
    *all = (data_subjects){0};
    data_places_open(&all->places, trimmed_stacks_whole(names));
}

void data_subjects_close(data_subjects *all)
{
    array_free(&all->subjects);
    map_free(&all->by_name);
    map_free(&all->by_evidence);
    access_sites_free(&all->sites);
    data_places_close(&all->places);
}

static uint32_t intern(data_subjects *all, data_subject subject)
{
    string_pool *strings = &all->places.catalog.strings;
    subject.name = string_pool_intern(strings, subject.name);
    subject.owner = subject.record ? string_pool_intern(strings, subject.owner) : NULL;
    uint32_t number = map_intern(&all->by_name, subject.variable ? subject.variable->index + 1 : 0,
                                 (uintptr_t)subject.name, all->subjects.count);
    if (number == all->subjects.count)
        array_push(&all->subjects, subject);
    return number;
}

static data_finding nothing(data_subjects *all, const char *reason)
{
    return (data_finding){.subject = intern(all, (data_subject){.name = reason})};
}

static const data_type *record_in(const data_type *type)
{
    const data_type *element = type ? data_type_innermost(type) : NULL;
    return element && element->kind == TYPE_RECORD && element->size ? element : NULL;
}

/* The name of `owner`, followed by the fields that an access covers: "particles[].{x,y}". */
static const char *field_name(catalog *names, const variables_variable *owner,
                              const data_type *type, uint64_t offset, uint64_t size)
{
    if (!type)
        return owner->name;
    uint32_t field = catalog_covered(names, owner, type, offset, size);
    return names->fields.items[field]->name;
}

static data_subject of_variable(data_subjects *all, const access_site *site, data_place place,
                                arena *scratch)
{
    const variables_variable *variable = place.variable;
    const char *name =
        field_name(&all->places.catalog, variable, place.type, place.offset, site->size);
    const char *where =
        variable->scope == SCOPE_STACK && variable->function
            ? arena_format(scratch, " in %s", short_name_bare(scratch, variable->function))
            : "";
    const data_type *record = record_in(place.type);
    return (data_subject){arena_format(scratch, "%s%s", name, where),
                          variables_scope_name(variable->scope),
                          variable->is_named,
                          variable,
                          .record = record,
                          .offset = record ? place.offset % record->size : 0,
                          .width = site->size,
                          .owner = arena_format(scratch, "%s%s", variable->name, where)};
}

/* "node::next", "*counts" or "double[]"; after the name of the block, if that is known. */
static data_subject of_type(data_subjects *all, const access_site *site,
                            const variables_variable *block, arena *scratch)
{
    const data_type *type = site->type;
    const char *owner =
        short_name_folded(scratch, type->name
                                       ?: type->kind == TYPE_POINTER ? "pointer"
                                                                     : "(unnamed type)");
    const char *name = site->pointer ? arena_format(scratch, "*%s", site->pointer)
                                     : arena_format(scratch, "%s[]", owner);
    if (type->kind == TYPE_RECORD) {
        catalog *names = &all->places.catalog;
        const variables_variable *bare = catalog_variable(
            names, (variables_variable){.scope = SCOPE_OTHER, .name = ""}, (uintptr_t)type);
        const char *path = field_name(names, bare, type, site->offset, site->size);
        name = arena_format(scratch, "%s::%s", owner, path + (*path != '\0'));
    }
    return (data_subject){block ? arena_format(scratch, "%s %s", block->name, name) : name,
                          block ? variables_scope_name(block->scope) : "type",
                          true,
                          block,
                          .record = type->kind == TYPE_RECORD ? type : NULL,
                          .offset = site->offset,
                          .width = site->size,
                          .owner = block ? block->name : "any memory"};
}

/* A block's type is a guess from the pointer that received it. The pointer that an access goes
 * through knows better, where the block is a pool of structs or has no type. */
static bool prefers_type(const access_site *site, data_place place)
{
    if (!site->type || !place.variable)
        return site->type;
    if (place.variable->scope != SCOPE_HEAP)
        return false;
    if (!place.variable->is_named || !record_in(site->type))
        return !place.variable->is_named;
    if (!record_in(place.type))
        return true;
    data_leaf by_block = data_type_leaf(place.type, place.offset);
    data_leaf by_pointer = data_type_leaf(site->type, site->offset);
    return by_block.is_gap || by_block.size != by_pointer.size ||
           place.offset - by_block.start != site->offset - by_pointer.start;
}

static uint32_t subject_of(data_subjects *all, uint32_t site_number, data_place place)
{
    const access_site *site = &all->sites.sites.items[site_number];
    uint64_t evidence = hash_mix((uintptr_t)place.variable) + (uintptr_t)place.type;
    if (place.type) {
        data_leaf leaf = data_type_leaf(place.type, place.offset);
        evidence = hash_mix(evidence + leaf.path_hash) + place.offset - leaf.start;
    }
    uint32_t number = map_get(&all->by_evidence, site_number, evidence);
    if (number != MAP_ABSENT)
        return number;
    arena scratch = {0};
    const variables_variable *block =
        place.variable && place.variable->is_named ? place.variable : NULL;
    number = intern(all, prefers_type(site, place) ? of_type(all, site, block, &scratch)
                         : place.variable          ? of_variable(all, site, place, &scratch)
                                                   : (data_subject){.name = "(address lost)"});
    arena_free(&scratch);
    return map_intern(&all->by_evidence, site_number, evidence, number);
}

static bool has_address(const access_site *site, const sample_access *access)
{
    return access->kind >= ACCESS_EXACT && !site->has_doubtful_address &&
           (access->kind != ACCESS_NEXT || site->is_chase);
}

data_finding data_subjects_find(data_subjects *all, const recording_thread *thread,
                                const recording_sample *sample)
{
    if (sample->in_kernel)
        return nothing(all, "(kernel)");
    if (sample->stream != STREAM_CPU || !sample->access)
        return nothing(all, "(not recorded with --data)");
    if (sample->access->kind == ACCESS_NONE)
        return nothing(all, "(no access)");

    const recording *run = all->places.names->run;
    uint32_t location = run->frames.items[sample->stack].location;
    const recording_location *sampled = &run->locations.items[location];
    module_data *module = data_places_module(&all->places, sampled->module);
    sample_access access = *sample->access;
    uint32_t number = access_sites_find(&all->sites, location, module, sampled->address, &access);
    const access_site *site = &all->sites.sites.items[number];
    if (site->is_doubtful)
        return nothing(all, "(after a jump)");
    if (!has_address(site, &access))
        return (data_finding){.subject = subject_of(all, number, (data_place){0})};

    access.address += site->displacement;
    access.below_cfa -= site->displacement;
    data_place place = data_places_find(&all->places, &access, thread->process, sample->time_ns);
    uint32_t subject = subject_of(all, number, place);
    all->subjects.items[subject].size = MAX(all->subjects.items[subject].size, place.size);
    return (data_finding){subject, access.kind != ACCESS_ARRAY, access.address};
}

/* Locals and thread-locals have many instances, each on a page of its own. */
footprint data_subject_footprint(const data_subject *subject, footprint spread)
{
    bool has_one_size =
        subject->variable && subject->variable->scope != SCOPE_HEAP && subject->size;
    return has_one_size && spread.bytes >= (double)subject->size
               ? (footprint){(double)subject->size, false}
               : spread;
}
