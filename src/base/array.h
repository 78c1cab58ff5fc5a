/* Growable arrays of any type. A zeroed array is empty and ready. Growing moves the items. */
#pragma once

#include <stdlib.h>

#include "base/memory.h"

#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        typeof(type) *items;                                                                       \
        size_t count, capacity;                                                                    \
    }

/* Appends a value, and gives its address. */
#define array_push(array, ...)                                                                     \
    ({                                                                                             \
        typeof(*(array)->items) pushed_ = (__VA_ARGS__);                                           \
        typeof(array) array_ = (array);                                                            \
        if (array_->count == array_->capacity) {                                                   \
            array_->capacity = array_->capacity * 2 + 8;                                           \
            array_->items = memory_resize(array_->items, array_->capacity, sizeof pushed_);        \
        }                                                                                          \
        array_->items[array_->count] = pushed_;                                                    \
        &array_->items[array_->count++];                                                           \
    })

/* Loops with `item` pointing at each element. The body must not grow the array. */
#define array_each(item, array)                                                                    \
    for (typeof(*(array)->items) *(item) = (array)->items;                                         \
         (array)->count && (item) < (array)->items + (array)->count; (item)++)

#define array_sort(array, compare)                                                                 \
    memory_sort((array)->items, (array)->count, sizeof *(array)->items, compare)

#define array_free(array) (free((array)->items), *(array) = (typeof(*(array))){0})

/* Adds zeroed items until there are at least `wanted`. */
#define array_extend(array, wanted)                                                                \
    ((wanted) > (array)->count ? (void)((array)->items = memory_extend(                            \
                                            (array)->items, &(array)->count, &(array)->capacity,   \
                                            wanted, sizeof *(array)->items))                       \
                               : (void)0)

/* Extends the array until it has an item at `index`, and gives that one's address. */
#define array_slot(array, index) (array_extend(array, (size_t)(index) + 1), &(array)->items[index])

/* Appends `length` items. */
#define array_append(array, source, length)                                                        \
    ((array)->items = memory_append((array)->items, &(array)->count, &(array)->capacity, source,   \
                                    length, sizeof *(array)->items))
