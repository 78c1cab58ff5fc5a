/* A stretch of a process's accesses, in the form that each scenario runs through its caches. Most
 * accesses are only an address. Those that a scenario may move are also in a list of their own. */
#pragma once

#include <stdbool.h>

#include "analysis/memory/layout/heap_zones.h"

/* In place of an address: with this bit, the position of an access's first range. */
#define REQUEST_HAS_RANGES (1ULL << 63)

/* Bytes that straddle lines. Under a change, an access may fall into several ranges. */
typedef struct {
    uint64_t address;
    uint32_t size;
    bool is_last;
} request_range;

typedef ARRAY(request_range) range_list;

/* An access to a subject: a variable that some scenario changes. */
typedef struct {
    uint64_t offset, element;
    uint32_t position, instance;
    uint16_t size;
    uint16_t inside; /* How many of its bytes lie in the instance. */
    uint64_t address;
} subject_request;

typedef struct {
    ARRAY(subject_request) accesses;
    instance_list fresh; /* The instances that are new here. They are numbered in this order. */
} subject_requests;

/* An access to a zone of the heap that may move. */
typedef struct {
    uint64_t address;
    uint32_t position, zone;
    uint16_t size;
} zone_request;

/* A line that the first level lacked. */
typedef struct {
    uint64_t address;
    uint32_t position; /* A fetch comes before the access there. */
    bool is_counted;
    bool repeats; /* It is a further line of the same access or instruction. */
} line_request;

typedef struct {
    ARRAY(uint64_t) addresses; /* Each lies in one line, or has ranges. */
    ARRAY(bool) are_counted;
    range_list ranges;
    subject_requests *subjects;
    ARRAY(zone_request) in_zones;
    ARRAY(line_request) fetches; /* No change affects the instruction cache. */
    double weight;               /* Of each miss. */
} request_list;

/* What stands for `size` bytes at an address in a list of addresses. */
static inline uint64_t request_for(range_list *ranges, uint64_t address, uint32_t size,
                                   uint64_t line_bytes)
{
    if (__builtin_expect(
            ((address ^ (address + size - 1)) | (address & REQUEST_HAS_RANGES)) < line_bytes, true))
        return address;
    array_push(ranges, (request_range){address, size, true});
    return REQUEST_HAS_RANGES | (ranges->count - 1);
}
