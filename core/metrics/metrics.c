#include "core/metrics/metrics.h"

#include <math.h>

enum {
    MOST_SERIES = 3000,
    LONGEST_KEY = 1024,
};

void metrics_init(struct metrics *metrics)
{
    *metrics = (struct metrics){.lock = PTHREAD_MUTEX_INITIALIZER};
}

void metrics_deinit(struct metrics *metrics)
{
    vector_deinit(&metrics->all);
    map_deinit(&metrics->by_key);
    arena_deinit(&metrics->arena);
}

void metrics_restart(struct metrics *metrics, uint64_t process_start_ns, bool is_successor)
{
    metrics_deinit(metrics);
    *metrics = (struct metrics){.lock = PTHREAD_MUTEX_INITIALIZER,
                                .partial = metrics->partial,
                                .process_start_ns = process_start_ns,
                                .watch_start_ns = epoch_ns(),
                                .is_successor = is_successor};
}

void counter_append_full_name(const struct counter_reading *reading, struct text *text)
{
    if (reading->is_name_local)
        text_format(text, "%s.", reading->source);
    text_append(text, reading->name);
}

static struct error *keep_texts(struct counter_reading *reading, struct arena *arena)
{
    struct counter_attribute *attributes =
        ALLOCATED(arena_new(arena, struct counter_attribute, reading->attribute_count + 1));
    for (size_t i = 0; i < reading->attribute_count; i++) {
        attributes[i].key = ALLOCATED(arena_string(arena, reading->attributes[i].key));
        attributes[i].value = ALLOCATED(arena_string(arena, reading->attributes[i].value));
    }
    reading->attributes = attributes;
    const char **texts[] = {&reading->source, &reading->name, &reading->unit,
                            &reading->description};
    array_each (text, texts)
        **text = ALLOCATED(arena_string(arena, **text));
    return NULL;
}

// What a process had counted before it was watched belongs to no delta, since an earlier watcher
// may have sent it.
static struct error *add_series(struct metrics *metrics, const struct counter_reading *reading,
                                const struct text *key, uint64_t time_ns, struct series **result)
{
    struct series *series = ALLOCATED(arena_new(&metrics->arena, struct series, 1));
    series->latest = *reading;
    series->latest.value = 0;
    series->latest.count = 0;
    TRY(keep_texts(&series->latest, &metrics->arena));
    if (counter_is_change(reading))
        series->latest.description = ALLOCATED(
            arena_format(&metrics->arena, "%s%sThis is its change since coredig began to listen.",
                         reading->description, *reading->description ? " " : ""));
    series->start_ns = reading->is_increment ? metrics->watch_start_ns : metrics->process_start_ns;
    series->mark = ALLOCATED(arena_new(&metrics->arena, struct series_mark, 1));
    series->mark->time_ns = series->start_ns;
    if (counter_accumulates(reading->kind) && !reading->is_increment && !metrics->is_successor)
        *series->mark = (struct series_mark){time_ns, reading->value, reading->count};
    TRY(map_put_name(&metrics->by_key, ALLOCATED(text_keep(key, &metrics->arena)), series));
    *result = series;
    return vector_push(&metrics->all, series);
}

// A sampled total may dip, as when a collector takes unused space back. That would be read as a
// restart, so it stays at its highest. One that the runtime reports has then really begun anew.
static void update(struct series *series, const struct counter_reading *reading, bool is_sampled)
{
    struct counter_reading *latest = &series->latest;
    double before = latest->value;
    latest->value = reading->value + (reading->is_increment ? before : 0);
    if (is_sampled && counter_accumulates(latest->kind))
        latest->value = fmax(before, latest->value);
    latest->count = reading->is_increment ? latest->count + reading->count
                                          : max_u64(latest->count, reading->count);
    double seconds = (double)(reading->time_ns - latest->time_ns) / NS_PER_SECOND;
    series->rate = cell_if(latest->kind == COUNTER_TOTAL && reading->time_ns > latest->time_ns &&
                               latest->value >= before,
                           cell_real((latest->value - before) / seconds));
    latest->time_ns = reading->time_ns;
    memcpy(latest->quantiles, reading->quantiles, sizeof(latest->quantiles));
}

static struct error *record(struct metrics *metrics, const struct counter_reading *reading,
                            uint64_t time_ns, uint64_t lifetime_ns)
{
    AUTO_TEXT struct text key = {0};
    text_format(&key, "%s\n%s\n%d", reading->source, reading->name, reading->kind);
    for (size_t i = 0; i < reading->attribute_count; i++)
        text_format(&key, "\n%s=%s", reading->attributes[i].key, reading->attributes[i].value);
    TRY(text_check(&key));
    struct series *series = map_get_name(&metrics->by_key, key.data);
    if (!series && lifetime_ns && (metrics->all.count >= MOST_SERIES || key.length > LONGEST_KEY)) {
        partial_add(&metrics->partial, 0, 0,
                    "series of %s are left out; there may be %d in all, each with %d bytes of "
                    "names and attributes",
                    reading->name, MOST_SERIES, LONGEST_KEY);
        return NULL;
    }
    if (!series)
        TRY(add_series(metrics, reading, &key, time_ns, &series));
    update(series, reading, !lifetime_ns);
    series->updated_ns = time_ns;
    series->expires_ns = lifetime_ns ? time_ns + lifetime_ns : 0;
    if (!lifetime_ns)
        metrics->sampled_ns = time_ns;
    return NULL;
}

struct error *metrics_record(struct metrics *metrics, const struct counter_reading *reading,
                             uint64_t time_ns, uint64_t lifetime_ns)
{
    if (!isfinite(reading->value))
        return NULL;
    pthread_mutex_lock(&metrics->lock);
    struct error *error = record(metrics, reading, time_ns, lifetime_ns);
    pthread_mutex_unlock(&metrics->lock);
    return error;
}

void metrics_add_partial(struct metrics *metrics, const struct partial *partial)
{
    pthread_mutex_lock(&metrics->lock);
    partial_merge(&metrics->partial, partial);
    pthread_mutex_unlock(&metrics->lock);
}

static int compare_series(const void *left, const void *right)
{
    const struct series *first = left;
    const struct series *second = right;
    const struct counter_reading *a = &first->latest;
    const struct counter_reading *b = &second->latest;
    int order = compare_u64(first->expires_ns != 0, second->expires_ns != 0)
                    ?: strcmp(a->source, b->source)
                    ?: strcmp(a->name, b->name)
                    ?: compare_u64(a->kind, b->kind)
                    ?: compare_u64(a->attribute_count, b->attribute_count);
    for (size_t i = 0; order == 0 && i < a->attribute_count; i++)
        order = strcmp(a->attributes[i].value, b->attributes[i].value);
    return order;
}

static struct error *copy_current(const struct metrics *metrics, struct metrics_view *view)
{
    uint64_t now = epoch_ns();
    view->partial = metrics->partial;
    vector_each (each, &metrics->all) {
        const struct series *series = *each;
        bool is_fresh = series->expires_ns ? now < series->expires_ns
                                           : series->updated_ns == metrics->sampled_ns;
        if (is_fresh || counter_accumulates(series->latest.kind))
            TRY(vector_push(&view->series, *series));
    }
    return NULL;
}

struct error *metrics_view_init(struct metrics_view *view, struct metrics *metrics,
                                const attribute_vector *resource)
{
    *view = (struct metrics_view){.resource = resource};
    pthread_mutex_lock(&metrics->lock);
    struct error *error = copy_current(metrics, view);
    pthread_mutex_unlock(&metrics->lock);
    TRY(error);
    vector_sort(&view->series, compare_series);
    AUTO_MAP struct map sampled = {0};
    vector_each (series, &view->series) {
        if (series->expires_ns)
            series->is_duplicate = map_get_name(&sampled, series->latest.name) != NULL;
        else
            TRY(map_put_name(&sampled, series->latest.name, series));
    }
    return NULL;
}

void metrics_view_deinit(struct metrics_view *view)
{
    vector_deinit(&view->series);
}
