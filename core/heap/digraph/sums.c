#include "core/heap/digraph/sums.h"

void sums_raise_last(struct sums *sums)
{
    sums->wide[sums->wide_count - SUMS_IN_BLOCK + sums->count % SUMS_IN_BLOCK]++;
}

void sums_deinit(struct sums *sums)
{
    storage_free(sums->bases);
    storage_free(sums->offsets);
    storage_free(sums->wide);
    *sums = (struct sums){0};
}

struct error *amounts_init(struct amounts *amounts, struct storage *storage, uint64_t count)
{
    *amounts = (struct amounts){.count = count, .lock = PTHREAD_MUTEX_INITIALIZER};
    return storage_new(storage, align_up(count + 1, SUMS_IN_BLOCK), &amounts->small);
}

void amounts_deinit(struct amounts *amounts)
{
    storage_free(amounts->small);
    vector_deinit(&amounts->large);
}

struct error *amounts_set_large(struct amounts *amounts, uint64_t index, uint64_t amount)
{
    pthread_mutex_lock(&amounts->lock);
    struct error *error = vector_push(&amounts->large, (struct large_amount){index, amount});
    pthread_mutex_unlock(&amounts->lock);
    return error;
}

// The last block is always wide, so that its sums can grow.
struct error *amounts_add_up(struct amounts *amounts, struct storage *storage, struct sums *sums)
{
    AUTO_VECTOR VECTOR(uint64_t) wide = {0};
    *sums = (struct sums){.count = amounts->count, .offsets = TAKE(amounts->small)};
    uint64_t blocks = sums_block_count(sums);
    TRY(storage_new(storage, blocks, &sums->bases));
    vector_sort_by_key(&amounts->large);
    TRY(vector_push(&amounts->large, (struct large_amount){UINT64_MAX, 0}));
    const struct large_amount *large = amounts->large.items;
    uint64_t sum = 0;
    for (uint64_t block = 0; block < blocks; block++) {
        uint16_t *offsets = sums->offsets + block * SUMS_IN_BLOCK;
        uint32_t total = 0;
        for (size_t i = 0; i < SUMS_IN_BLOCK; i++)
            total += offsets[i];
        if (total > UINT16_MAX || large->index / SUMS_IN_BLOCK == block || block == blocks - 1) {
            sums->bases[block] = WIDE_BLOCK + wide.count;
            for (size_t i = 0; i < SUMS_IN_BLOCK; i++) {
                TRY(vector_push(&wide, sum));
                sum += large->index == block * SUMS_IN_BLOCK + i ? large++->amount : offsets[i];
            }
            continue;
        }
        sums->bases[block] = sum;
        sum += total;
        for (size_t i = SUMS_IN_BLOCK; i-- > 0;)
            offsets[i] = (uint16_t)(total -= offsets[i]);
    }
    sums->wide_count = wide.count;
    TRY(storage_new(storage, wide.count, &sums->wide));
    for (size_t i = 0; i < wide.count; i++)
        sums->wide[i] = wide.items[i];
    return NULL;
}
