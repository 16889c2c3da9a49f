#include "runtimes/dotnet/eventpipe/counter_events.h"

#define MOST_INSTRUMENT_BYTES (16 * MIB)

// A Meter describes an instrument once, before its values.
struct instrument {
    const char *description;
    const char *tags; // These are its own and its Meter's.
    bool is_observable;
};

struct draft {
    struct counter_reading reading;
    bool has_value;
    VECTOR(struct counter_attribute) attributes;
    struct arena arena;
};

static void draft_deinit(struct draft *draft)
{
    vector_deinit(&draft->attributes);
    arena_deinit(&draft->arena);
}

void counter_decoder_deinit(struct counter_decoder *decoder)
{
    payload_values_deinit(&decoder->values);
    map_deinit(&decoder->instruments);
    arena_deinit(&decoder->arena);
}

bool is_counter_event(const struct nettrace_type *type)
{
    return string_equal(type->name, "EventCounters") ||
           string_equal(type->provider, METERS_PROVIDER);
}

static const char *text_in(const struct payload_values *values, const char *column)
{
    return payload_text(values, column) ?: "";
}

// Meters write most numbers as text, which is empty if there is no value.
static bool take_value(const struct payload_values *values, const char *column, double *value)
{
    struct cell cell = payload_cell(values, column);
    char *end = NULL;
    *value = cell_has_text(cell) ? strtod(cell.text, &end) : cell_as_real(cell);
    return cell_has_text(cell) ? end > cell.text : cell.kind != CELL_UNKNOWN;
}

// The runtime escapes nothing, so a comma ends a value only if something like a key follows it.
static const char *end_of_value(const char *value, const char *separators)
{
    for (const char *comma = value; (comma = strchr(comma, ',')); comma++) {
        size_t length = strcspn(comma + 1, separators);
        if (length > 0 && comma[1] != ' ' && comma[1 + length] == separators[0])
            return comma;
    }
    return value + strlen(value);
}

// The separators are the one between a key and its value, and a comma. Of equal keys the first
// wins.
static struct error *add_attributes(struct draft *draft, const char *list, const char *separators)
{
    for (const char *middle; (middle = strchr(list, separators[0]));) {
        const char *end = end_of_value(middle + 1, separators);
        struct counter_attribute added = {
            ALLOCATED(arena_substring(&draft->arena, list, (size_t)(middle - list))),
            ALLOCATED(arena_substring(&draft->arena, middle + 1, (size_t)(end - middle - 1)))};
        bool is_new = *added.key;
        vector_each (attribute, &draft->attributes)
            is_new &= !string_equal(attribute->key, added.key);
        if (is_new)
            TRY(vector_push(&draft->attributes, added));
        list = end + (*end == ',');
    }
    return NULL;
}

static struct error *read_event_counter(const struct payload_values *values, const char *provider,
                                        struct draft *draft)
{
    const char *unit = text_in(values, "Payload_DisplayUnits");
    bool is_sum = string_equal(text_in(values, "Payload_CounterType"), "Sum");
    draft->reading = (struct counter_reading){
        .kind = is_sum ? COUNTER_TOTAL : COUNTER_GAUGE,
        .source = provider,
        .name = text_in(values, "Payload_Name"),
        .is_name_local = true,
        .unit = string_equal(unit, "B")    ? "By"
                : string_equal(unit, "MB") ? "MBy"
                                           : unit,
        .description = text_in(values, "Payload_DisplayName"),
        .is_increment = is_sum,
    };
    // The mean of no measurements is written as 0.
    draft->has_value =
        take_value(values, is_sum ? "Payload_Increment" : "Payload_Mean", &draft->reading.value) &&
        (is_sum || payload_number(values, "Payload_Count") > 0);
    return add_attributes(draft, text_in(values, "Payload_Metadata"), ":,");
}

// Instruments have ids from .NET 9 on.
static void append_key(struct text *key, const struct payload_values *values)
{
    text_format(key, "%s\n%s\n", text_in(values, "meterName"), text_in(values, "instrumentName"));
    text_append_decimal(key, payload_number(values, "instrumentId"));
}

static struct error *add_instrument(struct counter_decoder *decoder)
{
    const struct payload_values *values = &decoder->values;
    struct arena *arena = &decoder->arena;
    AUTO_TEXT struct text key = {0};
    append_key(&key, values);
    if (map_get_name(&decoder->instruments, text_string(&key)) ||
        decoder->bytes > MOST_INSTRUMENT_BYTES)
        return NULL;
    decoder->bytes += sizeof(struct instrument) + key.length + values->texts.length;
    const char *own = text_in(values, "instrumentTags");
    const char *shared = text_in(values, "meterTags");
    struct instrument *instrument = ALLOCATED(arena_new(arena, struct instrument, 1));
    *instrument = (struct instrument){
        .description = ALLOCATED(arena_string(arena, text_in(values, "description"))),
        .tags = ALLOCATED(arena_format(arena, "%s%s%s", own, *own && *shared ? "," : "", shared)),
        .is_observable = string_starts_with(text_in(values, "instrumentType"), "Observable"),
    };
    return map_put_name(&decoder->instruments, ALLOCATED(text_keep(&key, arena)), instrument);
}

// The list is such as "0.5=12;0.95=40;0.99=41".
static void read_quantiles(const char *list, struct counter_reading *reading)
{
    for (const char *at = list; *at; at += strspn(at, ";")) {
        for (size_t i = 0; i < COUNTER_QUANTILES; i++) {
            size_t length = strlen(COUNTER_QUANTILE_NAMES[i]);
            if (string_starts_with(at, COUNTER_QUANTILE_NAMES[i]) && at[length] == '=')
                reading->quantiles[i] = cell_real(strtod(at + length + 1, NULL));
        }
        at += strcspn(at, ";");
    }
}

// The runtime adds up an instrument that is not observable only while someone listens. Its `value`
// thus counts from whenever that began, and its `rate`, which is an increment, is of more use.
static struct error *read_instrument(const struct counter_decoder *decoder, enum counter_kind kind,
                                     struct draft *draft)
{
    const struct payload_values *values = &decoder->values;
    AUTO_TEXT struct text key = {0};
    append_key(&key, values);
    // In a session that another tool began, an instrument may have been described before.
    const struct instrument undescribed = {"", "", .is_observable = kind != COUNTER_DISTRIBUTION};
    const struct instrument *instrument =
        map_get_name(&decoder->instruments, text_string(&key)) ?: &undescribed;
    draft->reading = (struct counter_reading){
        .kind = kind,
        .source = text_in(values, "meterName"),
        .name = text_in(values, "instrumentName"),
        .unit = text_in(values, "unit"),
        .description = instrument->description,
        .is_increment = kind != COUNTER_GAUGE && !instrument->is_observable,
        .count = payload_number(values, "count"),
    };
    // The runtime publishes these two as totals, although they fall.
    if (string_equal(draft->reading.name, "dotnet.thread_pool.queue.length") ||
        string_equal(draft->reading.name, "dotnet.thread_pool.thread.count"))
        draft->reading.kind = COUNTER_LEVEL;
    const char *column = kind == COUNTER_GAUGE          ? "lastValue"
                         : kind == COUNTER_DISTRIBUTION ? "sum"
                         : instrument->is_observable    ? "value"
                                                        : "rate";
    draft->has_value = take_value(values, column, &draft->reading.value);
    read_quantiles(text_in(values, "quantiles"), &draft->reading);
    TRY(add_attributes(draft, text_in(values, "tags"), "=,"));
    return add_attributes(draft, instrument->tags, "=,");
}

static struct error *read_meters_event(struct counter_decoder *decoder, const char *name,
                                       struct draft *draft, struct partial *partial)
{
    static const char *const kinds[] = {
        [COUNTER_GAUGE] = "GaugeValuePublished",
        [COUNTER_LEVEL] = "UpDownCounterRateValuePublished",
        [COUNTER_TOTAL] = "CounterRateValuePublished",
        [COUNTER_DISTRIBUTION] = "HistogramValuePublished",
    };
    static const struct {
        const char *event;
        const char *cause;
    } omissions[] = {
        {"TimeSeriesLimitReached", "the Meters have more series than the runtime was to follow"},
        {"HistogramLimitReached", "the Meters have more histograms than the runtime was to follow"},
        {"ObservableInstrumentCallbackError", "an observable instrument threw an exception"},
        {"Error", "the runtime failed as it collected its Meters"},
    };
    for (enum counter_kind kind = 0; kind < ARRAY_SIZE(kinds); kind++) {
        if (string_equal(name, kinds[kind]))
            return read_instrument(decoder, kind, draft);
    }
    array_each (omission, omissions) {
        if (string_equal(name, omission->event))
            partial_add(partial, 0, 0, "%s, so some counters are missing", omission->cause);
    }
    return string_equal(name, "BeginInstrumentReporting") ? add_instrument(decoder) : NULL;
}

struct error *counter_decoder_take(struct counter_decoder *decoder,
                                   const struct nettrace_event *event, counter_visitor *visit,
                                   void *context, struct partial *partial)
{
    const struct nettrace_type *type = event->type;
    CLEANUP(draft_deinit) struct draft draft = {0};
    TRY(payload_decode(&type->schema, event->payload, &decoder->values));
    if (string_equal(type->provider, METERS_PROVIDER))
        TRY(read_meters_event(decoder, type->name, &draft, partial));
    else
        TRY(read_event_counter(&decoder->values, type->provider, &draft));
    if (!draft.has_value || !*draft.reading.name)
        return NULL;
    draft.reading.time_ns = event->time_ns;
    draft.reading.attributes = draft.attributes.items;
    draft.reading.attribute_count = draft.attributes.count;
    return visit(context, &draft.reading);
}
