/* Changes that libFuzzer's own, which see only bytes, would take long to hit on. Each changes an
 * input of `size` bytes in place, within `room`, and gives its new size. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Puts an extreme number in place of one that is written in decimal. */
size_t mutations_of_text(uint8_t *bytes, size_t size, size_t room, uint64_t seed);

/* Adds, copies, drops or changes a piece, each with the same chance whatever its size. */
size_t mutations_of_pieces(uint8_t *bytes, size_t size, size_t room, uint64_t seed);
