/* Ranks as a user types them: "3", or "0-3,8". */
#pragma once

#include <stdbool.h>
#include <stdint.h>

bool rank_list_is_valid(const char *list);
bool rank_list_has(const char *list, int32_t rank);
