#include "repl/commands/live/gctrace_summary.h"

#include "repl/render/renderer.h"

enum {
    BY_NOTHING,
    BY_REASON,
    BY_GENERATION,
    BY_FUNCTION,
    BY_SAFEPOINT
};

static const char *const aspects[] = {"all", "reason", "generation", "function", "safepoint"};

static const struct table start_table = {
    .name = "gctrace.start",
    COLUMNS({"pid", CELL_UNSIGNED, COLUMN_HIDDEN}, {"method", CELL_TEXT, COLUMN_HIDDEN},
            {"note", CELL_TEXT, COLUMN_FOR_PEOPLE}),
    .style = STYLE_BARE,
    .streams = true,
};

static const struct table summary_table = {
    .name = "gctrace.summary",
    COLUMNS({"by", CELL_TEXT, 0}, {"key", CELL_TEXT, COLUMN_OPTIONAL | COLUMN_SHRINKS},
            {"count", CELL_COUNT, 0}, {"missed", CELL_COUNT, COLUMN_OPTIONAL},
            {"total_us", CELL_INTEGER, COLUMN_OPTIONAL}, {"p50_us", CELL_INTEGER, COLUMN_OPTIONAL},
            {"p90_us", CELL_INTEGER, COLUMN_OPTIONAL}, {"p99_us", CELL_INTEGER, COLUMN_OPTIONAL},
            {"max_us", CELL_INTEGER, COLUMN_OPTIONAL},
            {"heading", CELL_TEXT, COLUMN_FOR_PEOPLE | COLUMN_HEADING}),
};

void trace_summary_deinit(struct trace_summary *summary)
{
    vector_each (bucket, &summary->buckets)
        vector_deinit(&bucket->pauses);
    vector_deinit(&summary->buckets);
}

struct error *trace_summary_announce(struct call *call, const char *method)
{
    struct output *output = call_secondary_output(call);
    AUTO_TEXT struct text note = {0};
    text_format(&note, "Following collections by %s; Ctrl-C ends it.", method);
    struct cell cells[] = {cell_unsigned(call->program->target->pid), cell_text(method),
                           cell_text(note.data)};
    return output ? render_single(output, &start_table, cells) : NULL;
}

static struct error *find_bucket(struct trace_summary *summary, size_t aspect, const char *key,
                                 struct trace_bucket **result)
{
    vector_each (bucket, &summary->buckets) {
        *result = bucket;
        if (bucket->aspect == aspect &&
            (bucket->key == key || (key && bucket->key && equal(bucket->key, key))))
            return NULL;
    }
    TRY(vector_push(&summary->buckets, (struct trace_bucket){.aspect = aspect, .key = key}));
    *result = vector_last(&summary->buckets);
    return NULL;
}

static struct error *add_to(struct trace_summary *summary, size_t aspect, const char *key,
                            const struct collection_record *record)
{
    struct trace_bucket *bucket;
    TRY(find_bucket(summary, aspect, key, &bucket));
    bucket->count++;
    return record->pause_us.kind == CELL_UNKNOWN
               ? NULL
               : vector_push(&bucket->pauses, record->pause_us.bits);
}

struct error *trace_summary_add(struct trace_summary *summary,
                                const struct observed_collection *collection, const char *function)
{
    const struct collection_record *record = &collection->record;
    if (collection->is_other_pause)
        return add_to(summary, BY_SAFEPOINT, record->reason.text ? record->reason.text : "unknown",
                      record);
    const char *keys[] = {[BY_NOTHING] = NULL,
                          [BY_REASON] = record->reason.text,
                          [BY_GENERATION] = record->generation.text,
                          [BY_FUNCTION] = function};
    for (size_t aspect = 0; aspect < ARRAY_SIZE(keys); aspect++) {
        if (aspect == BY_NOTHING || keys[aspect])
            TRY(add_to(summary, aspect, keys[aspect], record));
    }
    return NULL;
}

static int compare_buckets(const void *left, const void *right)
{
    const struct trace_bucket *a = left;
    const struct trace_bucket *b = right;
    if (a->aspect != b->aspect)
        return compare_u64(a->aspect, b->aspect);
    return a->count != b->count ? compare_u64(b->count, a->count) : strcmp(a->key, b->key);
}

static bool has_every_pause(const struct trace_bucket *bucket)
{
    return bucket->count > 0 && bucket->pauses.count == bucket->count;
}

// By nearest rank, so that each is a pause that happened.
static struct cell percentile(const struct trace_bucket *bucket, uint64_t percent)
{
    if (!has_every_pause(bucket))
        return cell_unknown();
    return cell_unsigned(bucket->pauses.items[(bucket->pauses.count * percent + 99) / 100 - 1]);
}

struct error *trace_summary_emit(struct trace_summary *summary, struct call *call, uint64_t missed)
{
    struct output *output = call_secondary_output(call);
    if (!output)
        return NULL;
    struct trace_bucket *all;
    TRY(find_bucket(summary, BY_NOTHING, NULL, &all));
    vector_sort(&summary->buckets, compare_buckets);
    AUTO_RENDERER struct renderer renderer;
    renderer_init(&renderer, output, &summary_table);
    vector_each (bucket, &summary->buckets) {
        uint64_t total = 0;
        vector_sort_by_key(&bucket->pauses);
        vector_each (pause, &bucket->pauses)
            total += *pause;
        struct cell cells[] = {
            cell_text(aspects[bucket->aspect]),
            cell_text(bucket->key),
            cell_count(bucket->count),
            cell_if(bucket->aspect == BY_NOTHING, cell_count(missed)),
            cell_if(has_every_pause(bucket), cell_unsigned(total)),
            percentile(bucket, 50),
            percentile(bucket, 90),
            percentile(bucket, 99),
            percentile(bucket, 100),
            cell_text("Summary"),
        };
        TRY(renderer_row(&renderer, cells));
    }
    return renderer_end(&renderer);
}
