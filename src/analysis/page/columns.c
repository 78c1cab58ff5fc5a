#include "analysis/page/columns.h"

#include <string.h>
#include <zlib.h>

#include "base/macros.h"
#include "format/codec.h"

/* Higher levels take much longer, and these columns gain little from them. */
enum { DEFLATE_LEVEL = 2, BLOCK_BYTES = 3 << 14 };

column *columns_add(column_set *all, const char *name, column_packing packing)
{
    column *list = memory_allocate(1, sizeof *list);
    list->name = memcpy(memory_allocate(strlen(name) + 1, 1), name, strlen(name));
    list->packing = packing;
    array_push(all, list);
    return list;
}

void column_put(column *list, uint64_t value)
{
    if (list->size + MAX_NUMBER_BYTES > list->capacity) {
        list->capacity = list->capacity * 2 + 256;
        list->bytes = memory_resize(list->bytes, list->capacity, 1);
    }
    uint64_t stored =
        list->packing != PACK_STEP ? value : zigzag((int64_t)(value - (uint64_t)list->previous));
    list->size = encode_number(list->bytes + list->size, stored) - list->bytes;
    list->previous = (int64_t)value;
    list->count++;
}

void column_put_real(column *list, double value)
{
    float narrow = (float)value;
    uint32_t bits;
    memcpy(&bits, &narrow, sizeof bits);
    column_put(list, bits ^ list->previous_bits);
    list->previous_bits = bits;
}

/* Only the last block of a text may have a size that is no multiple of 3. */
static void print_base64(const uint8_t *bytes, size_t size, FILE *out)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < size; at += 3) {
        size_t taken = MIN(size - at, 3);
        uint32_t group = 0;
        for (size_t i = 0; i < taken; i++)
            group |= (uint32_t)bytes[at + i] << (16 - 8 * i);
        for (size_t i = 0; i < 4; i++)
            putc_unlocked(i <= taken ? digits[group >> (18 - 6 * i) & 63] : '=', out);
    }
}

typedef struct {
    z_stream stream;
    uint8_t block[BLOCK_BYTES];
    FILE *out;
} packer;

static void flush_block(packer *pack)
{
    if (pack->stream.next_out)
        print_base64(pack->block, pack->stream.next_out - pack->block, pack->out);
    pack->stream.next_out = pack->block;
    pack->stream.avail_out = BLOCK_BYTES;
}

static void pack_bytes(packer *pack, void *bytes, size_t size, int flush)
{
    pack->stream.next_in = bytes;
    pack->stream.avail_in = size;
    for (deflate(&pack->stream, flush); !pack->stream.avail_out; deflate(&pack->stream, flush))
        flush_block(pack);
}

static void *allocate_for_zlib(void *context, unsigned count, unsigned size)
{
    (void)context;
    return memory_allocate(count, size);
}

void columns_print(const column_set *all, json_t *head, FILE *out)
{
    static const char *const packings[] = {
        [PACK_INDEX] = "index", [PACK_STEP] = "step", [PACK_REAL] = "real"};
    json_t *listing = json_array();
    array_each(list, all)
        json_array_append_new(listing,
                              json_pack("[ssII]", (*list)->name, packings[(*list)->packing],
                                        (json_int_t)(*list)->count, (json_int_t)(*list)->size));
    json_object_set_new(head, "columns", listing);
    size_t length = json_dumpb(head, NULL, 0, JSON_COMPACT);
    char *text = memory_allocate(length + 1, 1);
    json_dumpb(head, text, length, JSON_COMPACT);

    packer pack = {.stream.zalloc = allocate_for_zlib, .out = out};
    deflateInit(&pack.stream, DEFLATE_LEVEL);
    flush_block(&pack);
    pack_bytes(&pack, text, length + 1, Z_BLOCK);
    /* Each column ends a deflate block, so that it gets Huffman codes of its own. */
    array_each(list, all)
        pack_bytes(&pack, (*list)->bytes, (*list)->size, Z_BLOCK);
    pack_bytes(&pack, NULL, 0, Z_FINISH);
    flush_block(&pack);
    deflateEnd(&pack.stream);
    free(text);
}

void columns_free(column_set *all)
{
    array_each(list, all) {
        free((*list)->name);
        free((*list)->bytes);
        free(*list);
    }
    array_free(all);
}
