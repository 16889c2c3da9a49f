// This file gives the values of a recording's counters. One that the runtime reports as increments
// is added up from the start of the recording.

#include "runtimes/dotnet/recording/observer.h"

#define MEGABYTE 1e6

enum {
    MOST_TOTALS = 1 << 16,
    LONGEST_NAME = 4096,
};

void counter_state_deinit(struct counter_state *state)
{
    counter_decoder_deinit(&state->decoder);
    map_deinit(&state->totals);
    arena_deinit(&state->arena);
}

static struct error *emit_value(struct observer *observer, const char *name, double value)
{
    struct observation counter = {
        OBSERVED_COUNTER, {.time_ns = observer->event->time_ns}, name, .amount = value};
    return observer_emit(observer, counter, NULL, (struct bytes){0});
}

// The total is NULL if there are too many.
static struct error *find_total(struct counter_state *state, const struct text *name,
                                double **total)
{
    *total = map_get_name(&state->totals, text_string(name));
    if (*total || state->totals.count == MOST_TOTALS || name->length > LONGEST_NAME)
        return NULL;
    *total = ALLOCATED(arena_new(&state->arena, double, 1));
    return map_put_name(&state->totals, ALLOCATED(text_keep(name, &state->arena)), *total);
}

// The runtime's "cpu-usage" is a share of a number of processors that the recording does not have.
static struct error *emit_shared_name(struct observer *observer, const char *name, double value)
{
    static const struct {
        const char *own;
        const char *shared;
        double scale;
    } names[] = {
        {"System.Runtime/gc-heap-size", RECORDED_HEAP, MEGABYTE},
        {"System.Runtime/alloc-rate", RECORDED_ALLOCATED, 1},
        {"System.Runtime/exception-count", RECORDED_EXCEPTIONS, 1},
        {"System.Runtime/working-set", RECORDED_RESIDENT, MEGABYTE},
    };
    array_each (row, names) {
        bool is_measured = string_equal(row->shared, RECORDED_RESIDENT) &&
                           observer->recording->counts[EVENT_OWN_USAGE];
        if (!is_measured && string_equal(name, row->own))
            return emit_value(observer, row->shared, value * row->scale);
    }
    return NULL;
}

static struct error *take_reading(void *context, const struct counter_reading *reading)
{
    struct observer *observer = context;
    AUTO_TEXT struct text name = {0};
    double value = reading->value;
    if (reading->is_name_local)
        text_format(&name, "%s/", reading->source);
    text_append(&name, reading->name);
    text_append(&name, reading->kind == COUNTER_DISTRIBUTION ? ".sum" : "");
    for (size_t i = 0; i < reading->attribute_count; i++)
        text_format(&name, "%s%s=%s%s", i ? "," : "{", reading->attributes[i].key,
                    reading->attributes[i].value, i + 1 == reading->attribute_count ? "}" : "");
    if (reading->is_increment) {
        double *total;
        TRY(find_total(&observer->counters, &name, &total));
        if (!total) {
            partial_add(observer->partial, 0, 0, "there are too many counters to add up");
            return NULL;
        }
        value = *total += value;
    }
    TRY(text_check(&name));
    TRY(emit_value(observer, text_string(&name), value));
    return emit_shared_name(observer, text_string(&name), value);
}

static struct error *take_usage(struct observer *observer)
{
    static const char *const columns[][2] = {{"Processors", RECORDED_CPU},
                                             {"Resident", RECORDED_RESIDENT},
                                             {"Threads", RECORDED_THREADS}};
    TRY(observer_decode(observer));
    array_each (column, columns) {
        struct cell cell = payload_cell(&observer->values, (*column)[0]);
        if (cell.kind != CELL_UNKNOWN && !cell_has_text(cell))
            TRY(emit_value(observer, (*column)[1], cell_as_real(cell)));
    }
    return NULL;
}

struct error *observe_counters(struct observer *observer)
{
    if (observed_kind(observer) == EVENT_OWN_USAGE)
        return take_usage(observer);
    return observed_kind(observer) == EVENT_COUNTER
               ? counter_decoder_take(&observer->counters.decoder, observer->event->raw,
                                      take_reading, observer, observer->partial)
               : NULL;
}
