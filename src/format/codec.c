#include "format/codec.h"

uint8_t *encode_string(uint8_t *out, const void *bytes, size_t length)
{
    out = encode_number(out, length);
    for (size_t i = 0; i < length; i++)
        *out++ = ((const uint8_t *)bytes)[i];
    return out;
}

uint8_t *encode_counter_set(uint8_t *out, const counter_set *counters)
{
    out = encode_number(out, counters->present);
    out = encode_number(out, counters->scaled);
    for (uint32_t left = counters->present; left; left &= left - 1)
        out = encode_number(out, counters->values[__builtin_ctz(left)]);
    return out;
}

void decode_counter_set(decoder *in, counter_set *counters)
{
    *counters = (counter_set){.present = (uint32_t)decode_number(in)};
    counters->scaled = (uint32_t)decode_number(in);
    for (uint32_t left = counters->present; left; left &= left - 1)
        counters->values[__builtin_ctz(left)] = decode_number(in);
}
