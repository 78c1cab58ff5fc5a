#include "analysis/variables/type_reader.h"

#include "analysis/variables/record_layout.h"
#include "base/hash.h"
#include "base/macros.h"

enum { POINTER_SIZE = 8, MAX_SCALAR_ALIGNMENT = 16, MAX_RANK = 32 };
enum { DESCRIPTOR_HEAD_SIZE = 40, DESCRIPTOR_DIMENSION_SIZE = 24 }; /* gfortran's, since 8. */
#define MAX_TYPE_SIZE (1ULL << 47)

struct type_definition {
    entry_place place;
    uint64_t size;
    bool is_ambiguous;
};

typedef struct {
    data_type type;
    entry_place target;
} pointer_type;

static const data_type unknown_type = {.kind = TYPE_SCALAR, .alignment = 1};

static uint64_t number_in(const data_entry *entry, data_field field)
{
    entry_value value = entry->fields[field];
    return value.kind == VALUE_NUMBER && value.number < MAX_TYPE_SIZE ? value.number : 0;
}

static const char *name_in(const data_entry *entry)
{
    return entry->fields[DATA_NAME].kind == VALUE_STRING ? entry->fields[DATA_NAME].string : NULL;
}

static bool is_fortran(debug_unit *unit)
{
    data_entry root;
    data_entry_read(unit, unit->root, &root);
    uint64_t language = root.fields[DATA_LANGUAGE].number;
    return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
           language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
           language == DW_LANG_Fortran08;
}

static data_type *keep(type_reader *reader, data_type type)
{
    data_type *kept = arena_allocate(reader->memory, 1, sizeof *kept);
    *kept = type;
    return kept;
}

static const data_type *make_scalar(type_reader *reader, const data_entry *entry)
{
    uint64_t size = number_in(entry, DATA_SIZE);
    uint64_t unit = entry->tag == DW_TAG_string_type                          ? 1
                    : number_in(entry, DATA_ENCODING) == DW_ATE_complex_float ? size / 2
                                                                              : size;
    return keep(reader, (data_type){TYPE_SCALAR, name_in(entry), size,
                                    .alignment = MIN(unit & -unit, MAX_SCALAR_ALIGNMENT) ?: 1});
}

static const data_type *make_pointer(type_reader *reader, const data_entry *entry, uint64_t size)
{
    pointer_type *pointer = arena_allocate(reader->memory, 1, sizeof *pointer);
    *pointer = (pointer_type){{TYPE_POINTER, .size = size, .alignment = POINTER_SIZE,
                               .is_fortran = is_fortran(entry->place.unit)},
                              data_entry_follow(entry, DATA_TYPE)};
    return &pointer->type;
}

const data_type *type_reader_target(type_reader *reader, const data_type *pointer)
{
    return type_reader_read(reader, ((const pointer_type *)pointer)->target);
}

data_type *type_reader_array(type_reader *reader, const data_type *element, uint64_t count)
{
    if (element->size && count > MAX_TYPE_SIZE / element->size)
        count = 0;
    return keep(reader,
                (data_type){TYPE_ARRAY, .size = count * element->size,
                            .alignment = element->alignment, .element = element, .count = count});
}

typedef struct {
    bool is_fortran;
    unsigned rank;
    struct {
        int64_t lower_bound;
        uint64_t count;
    } each[MAX_RANK];
} dimensions;

static void add_dimension(void *context, debug_unit *unit, Dwarf_Die die, Dwarf_Half tag)
{
    dimensions *all = context;
    if (tag != DW_TAG_subrange_type || all->rank == MAX_RANK)
        return;
    data_entry entry;
    data_entry_read(unit, die, &entry);
    entry_value lower = entry.fields[DATA_LOWER_BOUND], upper = entry.fields[DATA_UPPER_BOUND];
    uint64_t first = lower.kind == VALUE_NUMBER ? lower.number : all->is_fortran;
    bool is_fixed = upper.kind == VALUE_NUMBER && (!lower.kind || lower.kind == VALUE_NUMBER);
    uint64_t count = is_fixed ? upper.number - first + 1 : number_in(&entry, DATA_COUNT);
    all->each[all->rank].lower_bound = count ? (int64_t)first : 0;
    all->each[all->rank++].count = count;
}

static const data_type *make_array(type_reader *reader, const data_entry *entry)
{
    dimensions all = {.is_fortran = is_fortran(entry->place.unit)};
    debug_unit_each_child_at(entry->place, add_dimension, &all);
    if (entry->fields[DATA_DESCRIPTOR].kind)
        return make_pointer(reader, entry,
                            DESCRIPTOR_HEAD_SIZE + all.rank * DESCRIPTOR_DIMENSION_SIZE);

    const data_type *type = type_reader_read(reader, data_entry_follow(entry, DATA_TYPE));
    for (unsigned i = 0; i < all.rank; i++) {
        unsigned which = all.is_fortran ? i : all.rank - 1 - i;
        /* Rows of a length that only the run knows make one long row. */
        if (type->kind == TYPE_ARRAY && !type->size)
            break;
        data_type *array = type_reader_array(reader, type, all.each[which].count);
        array->lower_bound = all.each[which].lower_bound;
        array->is_fortran = all.is_fortran;
        array->is_inner_dimension = all.is_fortran && i + 1 < all.rank;
        type = array;
    }
    return type;
}

typedef struct {
    type_reader *reader;
    entry_place first_parameter; /* Of a template. */
    bool has_virtual_base;
    ARRAY(data_member) members;
    ARRAY(const char *) owners; /* For each member, the base class that it came from, or NULL. */
} record_reading;

/* False for a virtual base, whose place depends on the object. */
static bool read_offset(entry_value location, uint64_t *offset)
{
    *offset = location.number;
    if (location.kind == VALUE_BLOCK) {
        decoder in = bytes_at(location.string, location.number);
        if (bytes_integer(&in, 1) != DW_OP_plus_uconst)
            return false;
        *offset = decode_number(&in);
    }
    return *offset < MAX_TYPE_SIZE;
}

static void place_bits(data_member *member, const data_entry *entry)
{
    uint64_t first = member->offset * 8 + number_in(entry, DATA_FIRST_BIT);
    if (entry->fields[DATA_BITS_FROM_TOP].kind)
        first += (number_in(entry, DATA_SIZE) ?: member->size) * 8 -
                 entry->fields[DATA_BITS_FROM_TOP].number - member->bit_count;
    member->offset = first / 8 % MAX_TYPE_SIZE;
    member->size = (first % 8 + member->bit_count + 7) / 8;
}

static void add_member(void *context, debug_unit *unit, Dwarf_Die die, Dwarf_Half tag)
{
    record_reading *reading = context;
    data_entry entry;
    if (tag == DW_TAG_template_type_parameter && !reading->first_parameter.unit) {
        data_entry_read(unit, die, &entry);
        reading->first_parameter = data_entry_follow(&entry, DATA_TYPE);
    }
    if (tag != DW_TAG_member && tag != DW_TAG_inheritance)
        return;
    data_entry_read(unit, die, &entry);
    data_member member = {.name = name_in(&entry), .bit_count = number_in(&entry, DATA_BIT_COUNT)};
    bool is_placed = read_offset(entry.fields[DATA_LOCATION], &member.offset);
    reading->has_virtual_base |= !is_placed;
    if (entry.fields[DATA_IS_DECLARATION].kind || !is_placed)
        return;
    const data_type *type = member.type =
        type_reader_read(reading->reader, data_entry_follow(&entry, DATA_TYPE));
    member.size = type->size;
    member.alignment = MAX((uint32_t)number_in(&entry, DATA_ALIGNMENT), type->alignment);
    if (member.bit_count)
        place_bits(&member, &entry);

    if (!member.name && type->kind == TYPE_RECORD) {
        reading->has_virtual_base |= type->has_virtual_base;
        for (uint32_t i = 0; i < type->member_count; i++) {
            array_push(&reading->members, type->members[i])->offset += member.offset;
            array_push(&reading->owners, tag == DW_TAG_inheritance ? type->name : NULL);
        }
    } else if (member.name || (tag == DW_TAG_inheritance && type->size != 1)) {
        member.name = member.name ?: type->name ?: "(base)";
        /* gcc and clang spell it differently, and each adds the class. */
        member.name = strncmp(member.name, "_vptr", 5) ? member.name : "(vptr)";
        array_push(&reading->members, member);
        array_push(&reading->owners, NULL);
    }
}

/* A base's member that a later one hides is called as in the source: Base::name. */
static void qualify_hidden(record_reading *reading)
{
    data_member *members = reading->members.items;
    for (size_t i = 0; i < reading->owners.count; i++)
        for (size_t later = i + 1; reading->owners.items[i] && later < reading->members.count;
             later++)
            if (!strcmp(members[i].name, members[later].name))
                members[i].name = arena_format(reading->reader->memory, "%s::%s",
                                               reading->owners.items[i], members[i].name);
}

/* The nodes of libstdc++'s maps and lists keep their value in raw bytes. */
static bool is_raw_storage(const char *name)
{
    return name &&
           (strstr(name, "__aligned_membuf<") == name || strstr(name, "__aligned_buffer<") == name);
}

static const data_type *make_record(type_reader *reader, const data_entry *entry)
{
    const char *name = name_in(entry);
    if (entry->fields[DATA_IS_DECLARATION].kind)
        return (name ? type_reader_find(reader, name) : NULL) ?: make_scalar(reader, entry);

    record_reading reading = {.reader = reader};
    debug_unit_each_child_at(entry->place, add_member, &reading);
    if (!reading.members.count)
        return make_scalar(reader, entry);
    if (is_raw_storage(name) && reading.first_parameter.unit) {
        array_free(&reading.members);
        array_free(&reading.owners);
        return type_reader_read(reader, reading.first_parameter);
    }
    qualify_hidden(&reading);
    data_type *record = keep(reader, (data_type){TYPE_RECORD, name, number_in(entry, DATA_SIZE),
                                                 .alignment = number_in(entry, DATA_ALIGNMENT),
                                                 .is_fortran = is_fortran(entry->place.unit)});
    record->has_virtual_base = reading.has_virtual_base;
    record_layout_finish(record, reading.members.items, reading.members.count, reader->memory);
    array_free(&reading.members);
    array_free(&reading.owners);
    return record;
}

static const data_type *make_alias(type_reader *reader, const data_entry *entry)
{
    const data_type *type = type_reader_read(reader, data_entry_follow(entry, DATA_TYPE));
    if (type->kind != TYPE_RECORD || type->name || !name_in(entry))
        return type;
    data_type *named = keep(reader, *type);
    named->name = name_in(entry);
    return named;
}

static const data_type *make_type(type_reader *reader, const data_entry *entry)
{
    switch (entry->tag) {
    case DW_TAG_typedef:
    case DW_TAG_const_type:
    case DW_TAG_volatile_type:
    case DW_TAG_restrict_type:
    case DW_TAG_atomic_type:
        return make_alias(reader, entry);
    case DW_TAG_pointer_type:
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
        return make_pointer(reader, entry, number_in(entry, DATA_SIZE) ?: POINTER_SIZE);
    case DW_TAG_array_type:
        return make_array(reader, entry);
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
        return make_record(reader, entry);
    default:
        return make_scalar(reader, entry);
    }
}

const data_type *type_reader_read(type_reader *reader, entry_place place)
{
    if (!place.unit || reader->depth > MAX_ENTRY_DEPTH)
        return &unknown_type;
    uint32_t index = map_intern(&reader->by_place, 0, entry_place_key(place), reader->types.count);
    if (index < reader->types.count)
        return reader->types.items[index];

    array_push(&reader->types, &unknown_type); /* What a type that holds itself finds. */
    data_entry entry;
    data_entry_read_at(place, &entry);
    reader->depth++;
    const data_type *type = entry.tag ? make_type(reader, &entry) : &unknown_type;
    reader->depth--;
    return reader->types.items[index] = type;
}

void type_reader_define(type_reader *reader, const data_entry *entry)
{
    const char *name = name_in(entry);
    if (!name || entry->fields[DATA_IS_DECLARATION].kind)
        return;
    uint64_t size = number_in(entry, DATA_SIZE);
    uint32_t index =
        map_intern(&reader->by_name, 0, hash_bytes(name, strlen(name)), reader->definitions.count);
    if (index == reader->definitions.count)
        array_push(&reader->definitions, (struct type_definition){entry->place, size, false});
    struct type_definition *known = &reader->definitions.items[index];
    /* A typedef has no size, and yields to the struct that shares its name. */
    if (size && !known->size)
        *known = (struct type_definition){entry->place, size, false};
    known->is_ambiguous |= size && size != known->size;
}

const data_type *type_reader_find(type_reader *reader, const char *name)
{
    uint32_t index = map_get(&reader->by_name, 0, hash_bytes(name, strlen(name)));
    if (index == MAP_ABSENT || reader->definitions.items[index].is_ambiguous)
        return NULL;
    const data_type *type = type_reader_read(reader, reader->definitions.items[index].place);
    return type->size ? type : NULL;
}

void type_reader_free(type_reader *reader)
{
    array_free(&reader->types);
    array_free(&reader->definitions);
    map_free(&reader->by_place);
    map_free(&reader->by_name);
}
