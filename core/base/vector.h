// A vector is a growable array. A zeroed vector is empty; growth moves the items.
#pragma once

#include "core/base/error.h"

#define VECTOR(type)                                                                               \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

#define AUTO_VECTOR CLEANUP(vector_deinit)

struct error *vector_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);

// This takes the address of any vector, and leaves it empty.
void vector_deinit(void *vector);

#define vector_reserve(vector, wanted)                                                             \
    ((wanted) <= (vector)->capacity                                                                \
         ? NULL                                                                                    \
         : vector_grow(&(vector)->items, &(vector)->capacity, wanted, sizeof(*(vector)->items)))

#define vector_push(vector, ...)                                                                   \
    ({                                                                                             \
        struct error *push_error_ = vector_reserve(vector, (vector)->count + 1);                   \
        if (!push_error_) {                                                                        \
            (vector)->items[(vector)->count] = (__VA_ARGS__);                                      \
            (vector)->count++;                                                                     \
        }                                                                                          \
        push_error_;                                                                               \
    })

#define vector_last(vector) (&(vector)->items[(vector)->count - 1])

#define vector_each(item, vector)                                                                  \
    for (__auto_type item = (vector)->items; item && item < (vector)->items + (vector)->count;     \
         item++)

#define vector_sort(vector, compare)                                                               \
    do {                                                                                           \
        if ((vector)->count > 1)                                                                   \
            qsort((vector)->items, (vector)->count, sizeof(*(vector)->items), compare);            \
    } while (0)

// This and the other functions on keys serve structures whose first member is a uint64_t key, such
// as a start address.
int vector_compare_keys(const void *left, const void *right);

static inline int compare_u32_items(const void *left, const void *right)
{
    return compare_u64(*(const uint32_t *)left, *(const uint32_t *)right);
}
size_t vector_count_keys_up_to(const void *items, size_t count, size_t item_size, uint64_t key);

#define vector_sort_by_key(vector) vector_sort(vector, vector_compare_keys)

// This gives the last item whose key is at most `key`, or NULL.
#define vector_floor(vector, key)                                                                  \
    ({                                                                                             \
        size_t below_ = vector_count_keys_up_to((vector)->items, (vector)->count,                  \
                                                sizeof(*(vector)->items), key);                    \
        below_ ? &(vector)->items[below_ - 1] : NULL;                                              \
    })

// This gives the item whose [start, end) holds the address, or NULL. `start` is the first member.
#define vector_find_range(vector, address)                                                         \
    ({                                                                                             \
        __auto_type range_ = vector_floor(vector, address);                                        \
        (range_ && (address) < range_->end) ? range_ : NULL;                                       \
    })
