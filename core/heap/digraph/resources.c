#include "core/heap/digraph/resources.h"

#include <wchar.h>

#include "core/base/workers.h"

enum {
    SHARED_RANGE = 1 << 18
};

struct sharing {
    struct progress *progress;
    uint32_t count;
    range_worker *work;
    void *context;
    atomic_uint_fast64_t next;
};

static struct error *take_ranges(void *context, unsigned worker)
{
    (void)worker;
    struct sharing *sharing = context;
    for (uint64_t at; (at = atomic_fetch_add(&sharing->next, SHARED_RANGE)) < sharing->count;) {
        TRY(progress_check(sharing->progress));
        sharing->work(sharing->context, (uint32_t)at,
                      (uint32_t)min_u64(at + SHARED_RANGE, sharing->count));
    }
    return NULL;
}

struct error *share_range(const struct resources *resources, uint32_t count, range_worker *work,
                          void *context)
{
    struct sharing sharing = {resources->progress, count, work, context, 0};
    return workers_run((unsigned)min_u64(resources->workers, count / SHARED_RANGE + 1), take_ranges,
                       &sharing);
}

struct filling {
    uint32_t *array;
    uint32_t value;
};

static void fill_range(void *context, uint32_t first, uint32_t end)
{
    const struct filling *filling = context;
    wmemset((wchar_t *)filling->array + first, (wchar_t)filling->value, end - first);
}

struct error *fill_array(const struct resources *resources, uint32_t *array, uint32_t count,
                         uint32_t value)
{
    return share_range(resources, count, fill_range, &(struct filling){array, value});
}

struct scattering {
    uint32_t *to;
    const uint32_t *places;
    const uint32_t *values;
};

static void scatter_range(void *context, uint32_t first, uint32_t end)
{
    const struct scattering own = *(struct scattering *)context;
    for (uint32_t i = first ? first : 1; i < end; i++)
        own.to[own.places[i]] = own.values ? own.values[i] : i;
}

struct error *scatter(const struct resources *resources, uint32_t *to, const uint32_t *places,
                      const uint32_t *values, uint32_t count)
{
    TRY(storage_focus(resources->storage, to, NULL));
    return share_range(resources, count, scatter_range, &(struct scattering){to, places, values});
}
