#include "capture/writer/module_table.h"

#include "base/macros.h"
#include "base/text.h"

#define ID_MASK ((uint64_t)0xffff)

uint32_t module_table_id(module_table *table, uint64_t identity)
{
    uint64_t key = identity & ~ID_MASK;
    for (uint64_t at = identity;; at++) {
        _Atomic uint64_t *slot = &table->slots[at % COUNT_OF(table->slots)];
        uint64_t entry = *slot;
        if (!entry) {
            uint32_t id = table->count < MODULE_LIMIT ? ++table->count : MODULE_LIMIT;
            if (id >= MODULE_LIMIT)
                return 0;
            if (atomic_compare_exchange_strong(slot, &entry, key | id))
                return id;
        }
        if ((entry & ~ID_MASK) == key)
            return entry & ID_MASK;
    }
}

bool module_table_log(module_table *table, record_log *log, const module_description *described)
{
    uint32_t id = described->id;
    text name = TEXT_IN(table->names[id]);
    text_add(&name, text_base_name(described->path));

    /* Volatile, or the compiler would call strlen, which may be a sanitizer's. */
    size_t path_length = 0;
    while (((const volatile char *)described->path)[path_length])
        path_length++;
    uint8_t *out = log_begin(log, RECORD_MODULE,
                             6 * MAX_NUMBER_BYTES + described->build_id_size + path_length);
    if (!out)
        return false;
    out = encode_number(out, id);
    out = encode_number(out, described->bias);
    out = encode_number(out, described->file_size);
    out = encode_number(out, described->modified_ns);
    out = encode_string(out, described->build_id, described->build_id_size);
    log_commit(log, encode_string(out, described->path, path_length));
    table->is_logged[id / 64] |= 1ULL << id % 64;
    return true;
}

const char *module_table_name(const module_table *table, uint32_t id)
{
    return id ? table->names[id] : "(no file)";
}

void module_table_forget_logged(module_table *table)
{
    for (size_t i = 0; table->count && i < COUNT_OF(table->is_logged); i++)
        table->is_logged[i] = 0;
}
