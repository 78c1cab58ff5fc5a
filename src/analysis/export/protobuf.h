/* Encodes protocol buffers. A zeroed buffer is empty and ready; release it with array_free(). */
#pragma once

#include <stdint.h>

#include "base/array.h"

typedef ARRAY(uint8_t) protobuf;

/* An integer, a bool or an enum. */
void protobuf_number(protobuf *out, unsigned field, uint64_t value);
void protobuf_double(protobuf *out, unsigned field, double value);
void protobuf_bytes(protobuf *out, unsigned field, const void *bytes, size_t size);
void protobuf_string(protobuf *out, unsigned field, const char *string);

/* A message or a packed list is what is added between these two. They nest. */
size_t protobuf_begin(protobuf *out, unsigned field);
void protobuf_end(protobuf *out, size_t begun);

/* An item of a packed list of integers. */
void protobuf_item(protobuf *out, uint64_t value);
