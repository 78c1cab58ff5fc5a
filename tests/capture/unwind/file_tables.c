/* The index that the linker wrote says what one made from the file must hold. */
#include "capture/unwind/file_tables.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "capture/unwind/eh_frame.h"
#include "capture/unwind/elf_module.h"

static FILE *file;
static uint64_t damage; /* If not 0, it chooses one byte in 512 to change. */

static bool read_file(void *context, uint64_t offset, void *bytes, size_t size)
{
    (void)context;
    if (fseek(file, (long)offset, SEEK_SET) || fread(bytes, 1, size, file) != size)
        return false;
    for (size_t i = 0; damage && i < size; i++)
        if (hash_mix(damage + offset + i) % 512 == 0)
            ((uint8_t *)bytes)[i] = (uint8_t)hash_mix(damage ^ i);
    return true;
}

static void *allocate(size_t size)
{
    return calloc(1, size);
}

static const elf_source source = {read_file, allocate, NULL};

static module open_library(void)
{
    const char *path = library_path("libm.so.6");
    file = fopen(path, "r");
    return module_from_file(path, 0x7f0000000000);
}

Test(file_tables, give_the_entries_of_the_linkers_index)
{
    module linked = open_library(), without_index = linked;
    cr_assert_null(file_tables_read(&source, &linked));
    without_index.eh_frame_header = 0;
    const file_tables *read = file_tables_read(&source, &without_index);
    module indexed = module_with_file_tables(without_index, read);

    size_t count = 0;
    eh_frame_entry expected, found;
    for (uint64_t address = linked.start; address < linked.end; address = expected.end) {
        bool exists = eh_frame_find(&linked, address, &expected);
        cr_assert_eq(eh_frame_find(&indexed, address, &found), exists);
        cr_assert(found.start == expected.start && found.end == expected.end);
        count += exists;
    }
    cr_assert_gt(count, 500);
    free((void *)read);
}

/* The sanitizers watch that nothing else is read or written. */
Test(file_tables, of_a_damaged_file_give_only_entries_that_cover_the_address)
{
    module loaded = open_library();
    loaded.eh_frame_header = 0;
    size_t count = 0;
    for (uint64_t round = 1; round <= 40; round++) {
        damage = hash_mix(round);
        const file_tables *read = file_tables_read(&source, &loaded);
        module indexed = read ? module_with_file_tables(loaded, read) : loaded;
        for (uint64_t address = loaded.start; address < loaded.end; address += 1000) {
            eh_frame_entry found;
            count += eh_frame_find(&indexed, address, &found);
            cr_assert(found.start <= address && address < found.end);
        }
        free((void *)read);
    }
    cr_assert_gt(count, 0);
}
