#include "symbols/inflation.h"

#include <elf.h>
#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "base/macros.h"
#include "base/memory.h"

enum {
    COMPRESSION_ZSTD = 2, /* ELFCOMPRESS_ZSTD, which glibc names from 2.37. */
    INFLATE_STEP = 64 * 1024,
    MAX_EXPANSION = 4096, /* Past what zlib can reach, and what zstd does on debug information. */
};

struct inflation {
    uint8_t *bytes;
    uint64_t size, done;
    decoder input;
    bool is_zstd, failed;
    z_stream stream;
};

inflation *inflation_start(decoder stored, bool is_old)
{
    inflation *state = memory_allocate(1, sizeof *state);
    uint64_t method = ELFCOMPRESS_ZLIB;
    if (is_old) {
        state->size = __builtin_bswap64(bytes_integer_at(bytes_take(&stored, 12), 4, 8));
    } else {
        decoder header = bytes_take(&stored, sizeof(Elf64_Chdr));
        method = bytes_integer_at(header, offsetof(Elf64_Chdr, ch_type), 4);
        state->size = bytes_integer_at(header, offsetof(Elf64_Chdr, ch_size), 8);
    }
    state->input = stored;
    state->is_zstd = method == COMPRESSION_ZSTD;
    /* The size may be nonsense, so failing to get that much memory must not end the command. */
    if (state->size / MAX_EXPANSION <= bytes_left(stored))
        state->bytes = calloc(state->size + 1, 1);
    state->failed =
        !state->bytes ||
        (!state->is_zstd && (method != ELFCOMPRESS_ZLIB || inflateInit(&state->stream) != Z_OK));
    return state;
}

static void inflate_zstd(inflation *state)
{
    state->done =
        ZSTD_decompress(state->bytes, state->size, state->input.at, bytes_left(state->input));
    state->failed = state->done != state->size;
}

static void inflate_step(inflation *state)
{
    z_stream *stream = &state->stream;
    decoder rest = bytes_from(state->input, stream->total_in);
    stream->next_in = rest.at;
    stream->avail_in = MIN(bytes_left(rest), UINT32_MAX);
    stream->next_out = state->bytes + state->done;
    stream->avail_out = MIN(state->size - state->done, INFLATE_STEP);
    int status = inflate(stream, Z_NO_FLUSH);
    state->done = stream->total_out;
    state->failed = status != Z_OK && (status != Z_STREAM_END || state->done != state->size);
}

decoder inflation_read(inflation *state, uint64_t needed)
{
    while (!state->failed && state->done < MIN(needed, state->size))
        (state->is_zstd ? inflate_zstd : inflate_step)(state);
    return state->failed ? (decoder){.failed = true}
                         : (decoder){state->bytes, state->bytes + state->size, false};
}

void inflation_free(inflation *state)
{
    if (!state)
        return;
    inflateEnd(&state->stream);
    free(state->bytes);
    free(state);
}
