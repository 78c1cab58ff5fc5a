#include "format/access.h"

enum { KIND_BITS = 3 };

static bool has_module(access_place place)
{
    return place == PLACE_MODULE || place == PLACE_THREAD || place == PLACE_FRAME;
}

uint8_t *access_encode(uint8_t *out, const sample_access *access)
{
    out = encode_number(out, access->place << KIND_BITS | access->kind);
    if (access->kind == ACCESS_NONE)
        return out;
    out = encode_number(out, zigzag(access->distance));
    if (access->kind == ACCESS_LOST)
        return out;
    out = encode_number(out, access->reach);
    out = encode_number(out, access->address);
    if (has_module(access->place))
        out = encode_number(out, access->module);
    if (access->place == PLACE_FRAME)
        out = encode_number(encode_number(out, access->code), access->below_cfa);
    return out;
}

void access_decode(decoder *in, sample_access *access)
{
    uint64_t form = decode_number(in), kind = form % (1 << KIND_BITS), place = form >> KIND_BITS;
    *access = (sample_access){.kind = kind ? ACCESS_LOST : ACCESS_NONE};
    if (kind == ACCESS_NONE)
        return;
    access->distance = (int32_t)unzigzag(decode_number(in));
    if (kind == ACCESS_LOST || kind >= ACCESS_KINDS || place >= ACCESS_PLACES)
        return;
    access->kind = (access_kind)kind;
    access->place = (access_place)place;
    access->reach = (uint32_t)decode_number(in);
    access->address = decode_number(in);
    if (has_module(access->place))
        access->module = decode_number(in);
    if (access->place == PLACE_FRAME) {
        access->code = decode_number(in);
        access->below_cfa = decode_number(in);
    }
}
