#include "core/metrics/sampled.h"

#define US_PER_SECOND 1e6

static const struct figure_metric presence = {
    "up", COUNTER_GAUGE, "coredig.process.up", "",
    .description = "This is 1 while the process runs, and 0 while its restart is awaited."};

static const struct figure_metric process_metrics[] = {
    {"user_us", COUNTER_TOTAL, "process.cpu.time", "s", "The processor time that was used.",
     .attributes = {{"cpu.mode", "user"}}},
    {"system_us", COUNTER_TOTAL, "process.cpu.time", "s", "The processor time that was used.",
     .attributes = {{"cpu.mode", "system"}}},
    {"resident", COUNTER_LEVEL, "process.memory.usage", "By",
     .description = "The physical memory that is in use."},
    {"thread_count", COUNTER_LEVEL, "process.thread.count", "{thread}",
     .description = "The threads of the process."},
    {"uptime_us", COUNTER_GAUGE, "process.uptime", "s",
     .description = "How long the process has been running."},
    {0},
};

struct figures {
    struct metrics *metrics;
    const struct sample *sample;
    uint64_t time_ns;
    struct named_cell others[4];
};

static struct cell find_figure(const struct figures *figures, const char *name)
{
    array_each (other, figures->others) {
        if (other->name && string_equal(other->name, name))
            return other->cell;
    }
    return sample_figure(figures->sample, name);
}

static struct error *record_figure(const struct figures *figures,
                                   const struct figure_metric *metric)
{
    struct cell value = find_figure(figures, metric->figure);
    struct cell less = metric->less ? find_figure(figures, metric->less) : cell_count(0);
    struct cell count = metric->count ? find_figure(figures, metric->count) : cell_count(0);
    if (value.kind == CELL_UNKNOWN || less.kind == CELL_UNKNOWN || count.kind == CELL_UNKNOWN)
        return NULL;
    struct counter_reading reading = {
        .kind = metric->kind,
        .source = SAMPLED_SOURCE,
        .name = metric->name,
        .unit = metric->unit,
        .description = metric->description,
        .attributes = metric->attributes,
        .time_ns = figures->sample->time_ns,
        .value = (cell_as_real(value) - cell_as_real(less)) /
                 (string_ends_with(metric->figure, "_us") ? US_PER_SECOND : 1),
        .count = count.bits,
    };
    array_each (attribute, metric->attributes)
        reading.attribute_count += attribute->key != NULL;
    return metrics_record(figures->metrics, &reading, figures->time_ns, 0);
}

struct error *metrics_record_sample(struct metrics *metrics, const struct program *program,
                                    const struct sample *sample)
{
    uint64_t now = epoch_ns();
    uint64_t cpu_ns = sample->usage.cpu_ns;
    uint64_t system_ns = min_u64(sample->system_ns, cpu_ns);
    uint64_t uptime_ns = now - min_u64(now, metrics->process_start_ns);
    const struct figures figures = {
        metrics,
        sample,
        now,
        {
            {.name = "up", cell_count(1)},
            {.name = "user_us", cell_count((cpu_ns - system_ns) / NS_PER_US)},
            {.name = "system_us", cell_count(system_ns / NS_PER_US)},
            {.name = "uptime_us", cell_count(uptime_ns / NS_PER_US)},
        },
    };
    const struct figure_metric *tables[] = {process_metrics, program->runtime.live.metrics};
    array_each (table, tables) {
        for (const struct figure_metric *metric = *table; metric && metric->figure; metric++)
            TRY(record_figure(&figures, metric));
    }
    return record_figure(&figures, &presence);
}

struct error *metrics_record_absence(struct metrics *metrics)
{
    const struct figures figures = {
        metrics, &(struct sample){0}, epoch_ns(), {{.name = "up", cell_count(0)}}};
    return record_figure(&figures, &presence);
}
