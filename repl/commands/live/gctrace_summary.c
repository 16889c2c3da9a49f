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

#define START_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                  \
    PUBLIC(pid, CELL_UNSIGNED, COLUMN_HIDDEN)                                                      \
    PUBLIC(method, CELL_TEXT, COLUMN_HIDDEN)                                                       \
    FOR_PEOPLE(shown_note, "note", CELL_TEXT, 0)
DEFINE_ROW(start_row, START_COLUMNS);

static const struct table start_table = {
    .name = "gctrace.start",
    COLUMNS(START_COLUMNS),
    .style = STYLE_BARE,
    .streams = true,
};

#define SUMMARY_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                \
    PUBLIC(by, CELL_TEXT, 0)                                                                       \
    PUBLIC(key, CELL_TEXT, COLUMN_OPTIONAL | COLUMN_SHRINKS)                                       \
    PUBLIC(count, CELL_COUNT, 0)                                                                   \
    PUBLIC(missed, CELL_COUNT, COLUMN_OPTIONAL)                                                    \
    PUBLIC(total_us, CELL_INTEGER, COLUMN_OPTIONAL)                                                \
    PUBLIC(p50_us, CELL_INTEGER, COLUMN_OPTIONAL)                                                  \
    PUBLIC(p90_us, CELL_INTEGER, COLUMN_OPTIONAL)                                                  \
    PUBLIC(p99_us, CELL_INTEGER, COLUMN_OPTIONAL)                                                  \
    PUBLIC(max_us, CELL_INTEGER, COLUMN_OPTIONAL)                                                  \
    FOR_PEOPLE(shown_heading, "heading", CELL_TEXT, COLUMN_HEADING)
DEFINE_ROW(summary_row, SUMMARY_COLUMNS);

static const struct table summary_table = {
    .name = "gctrace.summary",
    COLUMNS(SUMMARY_COLUMNS),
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
    struct start_row row = {.pid = cell_unsigned(call->program->target->pid),
                            .method = cell_text(method),
                            .shown_note = cell_text(note.data)};
    return output ? render_single(output, &start_table, row.cells) : NULL;
}

static struct error *find_bucket(struct trace_summary *summary, size_t aspect, const char *key,
                                 struct trace_bucket **result)
{
    vector_each (bucket, &summary->buckets) {
        *result = bucket;
        if (bucket->aspect == aspect &&
            (bucket->key == key || (key && bucket->key && string_equal(bucket->key, key))))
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

// Percentiles are taken by nearest rank, so that each is a pause that happened.
static struct cell percentile(const struct trace_bucket *bucket, uint64_t percent)
{
    if (!has_every_pause(bucket))
        return cell_unknown();
    return cell_unsigned(bucket->pauses.items[(bucket->pauses.count * percent + 99) / 100 - 1]);
}

struct error *trace_summary_emit(struct trace_summary *summary, struct call *call,
                                 struct cell missed)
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
        struct summary_row row = {.by = cell_text(aspects[bucket->aspect]),
                                  .key = cell_text(bucket->key),
                                  .count = cell_count(bucket->count),
                                  .missed = cell_if(bucket->aspect == BY_NOTHING, missed),
                                  .total_us =
                                      cell_if(has_every_pause(bucket), cell_unsigned(total)),
                                  .p50_us = percentile(bucket, 50),
                                  .p90_us = percentile(bucket, 90),
                                  .p99_us = percentile(bucket, 99),
                                  .max_us = percentile(bucket, 100),
                                  .shown_heading = cell_text("Summary")};
        TRY(renderer_row(&renderer, row.cells));
    }
    return renderer_end(&renderer);
}
