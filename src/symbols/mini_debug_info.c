#include "symbols/mini_debug_info.h"

#include <lzma.h>

enum {
    FIRST_SIZE = 1 << 16,
    MAX_SIZE = 1 << 29,           /* The symbols of a browser take a tenth of this. */
    MAX_DECODER_MEMORY = 1 << 27, /* Twice what 'xz -9' needs. */
};

/* Gives memory from malloc(), or NULL. */
static uint8_t *decompress(decoder packed, size_t *size)
{
    lzma_stream stream = LZMA_STREAM_INIT;
    lzma_ret status = lzma_stream_decoder(&stream, MAX_DECODER_MEMORY, 0);
    stream.next_in = packed.at;
    stream.avail_in = bytes_left(packed);
    uint8_t *bytes = NULL;
    for (size_t room = FIRST_SIZE; status == LZMA_OK && !stream.avail_out && room <= MAX_SIZE;
         room *= 2) {
        bytes = memory_resize(bytes, room, 1);
        stream.next_out = bytes + stream.total_out;
        stream.avail_out = room - stream.total_out;
        status = lzma_code(&stream, LZMA_FINISH);
    }
    *size = stream.total_out;
    lzma_end(&stream);
    if (status == LZMA_STREAM_END)
        return bytes;
    free(bytes);
    return NULL;
}

elf_file *mini_debug_info_open(elf_file *outer)
{
    const elf_section *section = elf_file_section(outer, ".gnu_debugdata");
    if (!section)
        return NULL;
    size_t size;
    uint8_t *image = decompress(section->stored, &size);
    elf_file *inner = image ? elf_file_open_image(bytes_at(image, size), outer->path) : NULL;
    if (inner)
        inner->owned_image = image;
    else
        free(image);
    outer->is_damaged |= !inner;
    return inner;
}
