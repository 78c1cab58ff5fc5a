#include "fuzz/harness/mutations.h"

#include <ctype.h>

#include "fuzz/harness/pieces.h"
#include "support/random.h"

enum { MAX_PIECES = 512, MAX_BODY_BYTES = 8192, MAX_NEW_NUMBERS = 8 };

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t room);

typedef struct {
    uint8_t *bytes;
    size_t size, room;
    uint64_t seed;
} mutant;

#define CHOOSE(input, items) ((items)[random_below(&(input)->seed, COUNT_OF(items))])

/* Does nothing where there is no room. */
static void replace(mutant *input, decoder old, const void *fresh, size_t size)
{
    size_t start = old.at - input->bytes, end = old.end - input->bytes;
    if (input->size - bytes_left(old) + size > input->room)
        return;
    memmove(input->bytes + start + size, old.end, input->size - end);
    memcpy(input->bytes + start, fresh, size);
    input->size += size - bytes_left(old);
}

size_t mutations_of_text(uint8_t *bytes, size_t size, size_t room, uint64_t seed)
{
    static const char *const extremes[] = {
        "0",    "1",     "-1",    "0.5",    "65536", "4294967296",          "1e-9",
        "1e12", "1e308", "1e999", "1e-320", "nan",   "9223372036854775807", "18446744073709551616",
    };
    mutant input = {bytes, size, room, seed};
    const uint8_t *end = bytes + size, *start = bytes + random_below(&input.seed, size + 1);
    while (start < end && !isdigit(*start))
        start++;
    if (start == end || random_below(&input.seed, 3))
        return LLVMFuzzerMutate(bytes, size, room);
    decoder number = {start, start, false};
    while (number.at > bytes && (isdigit(number.at[-1]) || number.at[-1] == '.'))
        number.at--;
    while (number.end < end && (isdigit(*number.end) || *number.end == '.'))
        number.end++;
    const char *extreme = CHOOSE(&input, extremes);
    replace(&input, number, extreme, strlen(extreme));
    return input.size;
}

/* Small, or at the edge of a type, or near `old`, or of any magnitude. */
static uint64_t choose_number(mutant *input, uint64_t old)
{
    static const uint64_t edges[] = {0,          1 << 16,    1ULL << 31,
                                     1ULL << 32, 1ULL << 63, 0x7ff0000000000000 /* Infinity. */};
    uint64_t step = random_below(&input->seed, 4);
    const uint64_t numbers[] = {step, CHOOSE(input, edges) + step - 2, old + step - 2,
                                random_next(&input->seed) >> random_below(&input->seed, 64)};
    return CHOOSE(input, numbers);
}

static void change_number(mutant *input, piece chosen)
{
    enum { USUAL_FIELDS = 8 };
    size_t most = random_below(&input->seed, 2) ? USUAL_FIELDS : bytes_left(chosen.body) + 1;
    decoder old = chosen.body;
    uint64_t value = 0;
    for (size_t left = random_below(&input->seed, most) + 1; left && bytes_left(chosen.body);
         left--) {
        old.at = chosen.body.at;
        value = decode_number(&chosen.body);
        old.end = chosen.body.at;
    }
    uint8_t fresh[MAX_NUMBER_BYTES];
    replace(input, old, fresh, encode_number(fresh, choose_number(input, value)) - fresh);
}

/* Half of a word or all of it, since structures have fields of both sizes. */
static void change_word(mutant *input, piece chosen)
{
    size_t count = bytes_left(chosen.body) / PIECES_WORD_BYTES;
    if (!count)
        return;
    decoder word = bytes_slice(chosen.body, random_below(&input->seed, count) * PIECES_WORD_BYTES,
                               PIECES_WORD_BYTES);
    uint64_t index = bytes_integer_at(word, 0, 2) + 1;
    const decoder fields[] = {bytes_slice(word, 2, 8), bytes_slice(word, 2, 4),
                              bytes_slice(word, 6, 4)};
    decoder field = CHOOSE(input, fields);
    uint64_t value = choose_number(input, bytes_integer_at(field, 0, bytes_left(field)));
    uint8_t following[PIECES_WORD_BYTES];
    memcpy(mempcpy(following, &index, 2), &value, sizeof value);
    if (random_below(&input->seed, 4))
        replace(input, field, &value, bytes_left(field));
    else
        replace(input, bytes_slice(word, PIECES_WORD_BYTES, 0), following, sizeof following);
}

static void change_field(mutant *input, piece chosen)
{
    bool has_words = chosen.kind >= ' ' && bytes_left(chosen.body) % PIECES_WORD_BYTES == 0;
    (has_words ? change_word : change_number)(input, chosen);
}

static void change_bytes(mutant *input, piece chosen)
{
    uint8_t body[MAX_BODY_BYTES] = {0};
    size_t size = MIN(bytes_left(chosen.body), sizeof body);
    memcpy(body, chosen.body.at, size);
    replace(input, chosen.body, body, LLVMFuzzerMutate(body, MAX(size, 1), sizeof body));
}

static decoder whole_of(piece chosen)
{
    return (decoder){chosen.body.at - PIECES_HEAD_BYTES, chosen.body.end, false};
}

static decoder after(piece chosen)
{
    return bytes_from(chosen.body, bytes_left(chosen.body));
}

static void drop(mutant *input, piece chosen)
{
    replace(input, whole_of(chosen), "", 0);
}

static void repeat(mutant *input, piece chosen)
{
    uint8_t copy[MAX_BODY_BYTES];
    size_t size = MIN(bytes_left(whole_of(chosen)), sizeof copy);
    replace(input, after(chosen), memcpy(copy, whole_of(chosen).at, size), size);
}

/* A record of any kind, whose numbers resemble those of its neighbour. */
static void add_record(mutant *input, piece chosen)
{
    enum { RECORD_KINDS = 21 };
    uint8_t fresh[PIECES_HEAD_BYTES + (1 + MAX_NEW_NUMBERS) * MAX_NUMBER_BYTES] = PIECES_SEPARATOR;
    fresh[PIECES_HEAD_BYTES - 1] = (uint8_t)random_below(&input->seed, RECORD_KINDS);
    uint8_t *end = encode_number(fresh + PIECES_HEAD_BYTES, 0);
    decoder model = chosen.body;
    decode_number(&model);
    for (int i = 0; i < MAX_NEW_NUMBERS; i++)
        end = encode_number(end, choose_number(input, decode_number(&model)));
    replace(input, after(chosen), fresh, end - fresh);
}

size_t mutations_of_pieces(uint8_t *bytes, size_t size, size_t room, uint64_t seed)
{
    static void (*const changes[])(mutant *, piece) = {
        change_field, change_field, change_field, change_bytes, drop, repeat, add_record};
    mutant input = {bytes, size, room, seed};
    piece all[MAX_PIECES];
    size_t count = 0;
    for (decoder rest = {bytes, bytes + size, false};
         count < MAX_PIECES && pieces_next(&rest, &all[count]);)
        count++;
    if (!count || random_below(&input.seed, 8) == 0)
        return LLVMFuzzerMutate(bytes, size, room);

    /* Records far outnumber the other pieces, which would then hardly ever change. */
    piece chosen = all[random_below(&input.seed, count)];
    for (int tries = 0; tries < 3 && chosen.kind < ' '; tries++)
        chosen = all[random_below(&input.seed, count)];
    CHOOSE(&input, changes)(&input, chosen);
    return input.size;
}
