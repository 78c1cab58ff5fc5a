/* Reads quantities as people type them, whatever the locale. Each parser returns false for
 * anything but a whole, non-negative value that fits. Allocation-free. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define NS_PER_US 1000ULL
#define NS_PER_MS 1000000ULL
#define NS_PER_SECOND 1000000000ULL

/* "10ms", "1.5s", "2m"; also ns, us and h. A bare number is seconds. */
bool units_parse_duration(const char *string, uint64_t *ns);

/* "512", "32K", "8MiB": powers of 1024. */
bool units_parse_size(const char *string, uint64_t *bytes);

/* "997", "10k", "2.5M": powers of 1000. */
bool units_parse_count(const char *string, uint64_t *count);

/* 1, yes, on or true; 0, no, off or false. */
bool units_parse_switch(const char *string, uint64_t *on);

/* "5%", "0.5%", "200%"; a bare number is a percentage too. 100% gives 1. */
bool units_parse_percentage(const char *string, double *share);
