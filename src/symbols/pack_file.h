/* The file in which 'sect pack' keeps the binaries, debug files and sources that reports need.
 * docs/internals/recording-format.md specifies it. */
#pragma once

#include "base/failure.h"
#include "base/string_pool.h"
#include "symbols/bytes.h"

#define PACK_FILE "pack"

typedef struct {
    const char *key;  /* What it is for, such as "binary MODULE" or "source PATH". */
    const char *path; /* Where it came from. */
    uint64_t modified_ns;
    decoder bytes;
    uint32_t checksum; /* Set by reading. */
} pack_member;

typedef ARRAY(pack_member) pack_member_list;

/* A zeroed pack is empty and ready. */
typedef struct {
    decoder mapping;
    pack_member_list members;
    map by_key;
    bool is_newer; /* It could not be read, because a later release wrote it. */
} pack_file;

/* A file that does not exist is empty, and no failure. Close the pack either way. */
bool pack_file_open(pack_file *pack, const char *directory, arena *memory, failure *why);
void pack_file_close(pack_file *pack);

/* The member with this key, or NULL. */
const pack_member *pack_file_find(const pack_file *pack, const char *key);

/* Whether a member's bytes match its checksum. */
bool pack_file_is_intact(const pack_member *member);

/* Replaces the file in one step. */
bool pack_file_write(const char *directory, const pack_member_list *members, failure *why);
