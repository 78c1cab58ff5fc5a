#include "format/parts.h"

#include <unistd.h>

#include "format/records.h"

chunk_label parts_label(const uint8_t *payload, size_t size)
{
    record_cursor at = {.rest = {payload, payload + size, false}};
    if (!records_next(&at))
        return (chunk_label){0};
    chunk_label label = {.part = decode_number(&at.fields)};
    label.serial = decode_number(&at.fields);
    return records_failed(&at) ? (chunk_label){0} : label;
}

chunk_label parts_read_label(int file, off_t offset)
{
    uint8_t bytes[2 + 4 * MAX_NUMBER_BYTES];
    ssize_t length = pread(file, bytes, sizeof bytes, offset);
    return parts_label(bytes, length > 0 ? (size_t)length : 0);
}
