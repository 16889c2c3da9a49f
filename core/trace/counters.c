#include "core/trace/counters.h"

#include "core/heap/walk/heap.h"
#include "core/lifecycle/lifecycle.h"

enum {
    MOST_ATTEMPTS = 50,
    RETRY_MICROSECONDS = 1000
};

static struct error *add_generation(void *context, const struct generation *generation)
{
    struct sample *sample = context;
    if (sample->generation_count < MOST_GENERATIONS)
        sample->generations[sample->generation_count++] =
            (struct generation_sample){generation->name, generation->size, generation->collections};
    if (generation->size.kind != CELL_UNKNOWN) {
        sample->heap = cell_size(sample->heap.bits + generation->size.bits);
        sample->committed = cell_size(sample->committed.bits + generation->committed.bits);
    }
    return NULL;
}

static void add_sizes(const struct heap *heap, struct sample *sample)
{
    sample->heap = sample->committed = cell_size(0);
    for (size_t i = 0; i < sample->generation_count; i++) {
        struct generation_sample *generation = &sample->generations[i];
        generation->size = cell_size(0);
        vector_each (region, &heap->map.regions) {
            if (!string_equal(region->generation, generation->name))
                continue;
            generation->size.bits += region->end - region->start;
            sample->committed.bits += region->committed;
        }
        sample->heap.bits += generation->size.bits;
    }
}

// The lists of regions are whole only if no collection began or ended while they were read.
static struct error *read_sizes(struct program *program, struct sample *sample, bool *whole)
{
    struct heap *heap;
    struct meter after;
    program_invalidate(program);
    TRY(program->runtime.live.meter(program->instance, &sample->meter));
    *whole = sample->heap.kind != CELL_UNKNOWN;
    if (*whole)
        return NULL;
    program->glimpses_heap = true;
    struct error *error = program_heap(program, &heap);
    program->glimpses_heap = false;
    TRY(error);
    TRY(program->runtime.live.meter(program->instance, &after));
    *whole = heap->map.state != HEAP_UNWALKABLE &&
             after.collections.bits == sample->meter.collections.bits;
    if (*whole)
        add_sizes(heap, sample);
    return NULL;
}

struct error *sample_take(struct program *program, struct sample *sample)
{
    *sample = (struct sample){0};
    bool whole =
        !program_offers(program, live.meter) || !program_offers(program, collector.generations);
    if (!whole)
        TRY(error_keep_fatal(
            program->runtime.collector.generations(program->instance, add_generation, sample)));
    for (unsigned attempt = 0; !whole && attempt < MOST_ATTEMPTS; attempt++) {
        usleep(attempt ? RETRY_MICROSECONDS : 0);
        TRY(error_keep_fatal(read_sizes(program, sample, &whole)));
    }
    program_invalidate(program);
    sample->system_ns = procfs_read_system_time(program->target->pid);
    sample->time_ns = monotonic_ns();
    return procfs_read_usage(program->target->pid, &sample->usage);
}

struct cell sample_figure(const struct sample *sample, const char *name)
{
    const struct meter *meter = &sample->meter;
    const struct named_cell common[] = {
        {.name = "heap_size", sample->heap},
        {.name = "committed", sample->committed},
        {.name = "resident", cell_size(sample->usage.resident)},
        {.name = "thread_count", cell_count(sample->usage.threads)},
        {.name = "collections", meter->collections},
        {.name = "allocated", meter->allocated},
        {.name = "paused_us", meter->paused_us},
    };
    array_each (figure, common) {
        if (string_equal(figure->name, name))
            return figure->cell;
    }
    for (size_t i = 0; i < sample->generation_count; i++) {
        const struct generation_sample *generation = &sample->generations[i];
        const char *rest =
            string_starts_with(name, generation->name) ? name + strlen(generation->name) : "";
        if (string_equal(rest, "_size"))
            return generation->size;
        if (string_equal(rest, "_collections"))
            return generation->collections;
    }
    for (size_t i = 0; i < meter->detail_count; i++) {
        if (string_equal(meter->details[i].name, name))
            return meter->details[i].cell;
    }
    return cell_unknown();
}
