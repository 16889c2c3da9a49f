#include "core/base/vector.h"

#include <string.h>

#include "core/base/bytes.h"

enum {
    FIRST_CAPACITY = 8
};

struct error *vector_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    size_t grown = max_u64(max_u64(wanted, FIRST_CAPACITY), *capacity * 2);
    void *block;
    memcpy(&block, items, sizeof(block));
    block = ALLOCATED(reallocarray(block, grown, item_size));
    memcpy(items, &block, sizeof(block));
    *capacity = grown;
    return NULL;
}

void vector_deinit(void *vector)
{
    VECTOR(char) any;
    memcpy(&any, vector, sizeof(any));
    free(any.items);
    memset(vector, 0, sizeof(any));
}

int vector_compare_keys(const void *left, const void *right)
{
    return compare_u64(load_u64(left), load_u64(right));
}

size_t vector_count_keys_up_to(const void *items, size_t count, size_t item_size, uint64_t key)
{
    if (count == 0)
        return 0;
    // No branch depends on the key, since random ones would be mispredicted half the time.
    size_t low = 0;
    for (size_t left = count; left > 1; left -= left / 2) {
        size_t middle = low + left / 2;
        low = load_u64((const char *)items + middle * item_size) <= key ? middle : low;
    }
    return low + (load_u64((const char *)items + low * item_size) <= key);
}
