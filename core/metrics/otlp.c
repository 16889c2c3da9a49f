#include "core/metrics/otlp.h"

#include "core/formats/protobuf/protobuf.h"

// These are the numbers of the fields in OpenTelemetry's metrics.proto and the files around it.
enum {
    REQUEST_RESOURCE_METRICS = 1,
    RESOURCE_METRICS_RESOURCE = 1,
    RESOURCE_METRICS_SCOPE_METRICS = 2,
    RESOURCE_ATTRIBUTE = 1,
    SCOPE_METRICS_SCOPE = 1,
    SCOPE_METRICS_METRIC = 2,
    SCOPE_NAME = 1,
    METRIC_NAME = 1,
    METRIC_DESCRIPTION = 2,
    METRIC_UNIT = 3,
    METRIC_GAUGE = 5,
    METRIC_SUM = 7,
    METRIC_HISTOGRAM = 9,
    DATA_POINT = 1,
    DATA_TEMPORALITY = 2,
    DATA_IS_MONOTONIC = 3,
    POINT_START = 2,
    POINT_TIME = 3,
    NUMBER_VALUE = 4,
    NUMBER_ATTRIBUTE = 7,
    HISTOGRAM_COUNT = 4,
    HISTOGRAM_SUM = 5,
    HISTOGRAM_ATTRIBUTE = 9,
    ATTRIBUTE_KEY = 1,
    ATTRIBUTE_VALUE = 2,
    VALUE_STRING = 1,
    VALUE_INTEGER = 3,
    RESPONSE_PARTIAL_SUCCESS = 1,
    PARTIAL_SUCCESS_REJECTED = 1,
};

enum {
    TEMPORALITY_DELTA = 1,
    TEMPORALITY_CUMULATIVE = 2,
};

// Each text has the messages that are on their way into the one after it.
struct encoder {
    bool is_cumulative;
    struct text points;
    struct text quantiles;
    struct text metrics;
    struct text scopes;
};

static void encoder_deinit(struct encoder *encoder)
{
    text_deinit(&encoder->points);
    text_deinit(&encoder->quantiles);
    text_deinit(&encoder->metrics);
    text_deinit(&encoder->scopes);
}

static void append_attributes(struct text *message, unsigned field,
                              const struct counter_attribute *attributes, size_t count)
{
    AUTO_TEXT struct text pair = {0};
    AUTO_TEXT struct text value = {0};
    for (size_t i = 0; i < count; i++) {
        if (string_equal(attributes[i].key, "process.pid"))
            protobuf_append_number(&value, VALUE_INTEGER, strtoull(attributes[i].value, NULL, 10));
        else
            protobuf_append_string(&value, VALUE_STRING, attributes[i].value);
        protobuf_append_string(&pair, ATTRIBUTE_KEY, attributes[i].key);
        protobuf_append_message(&pair, ATTRIBUTE_VALUE, &value);
        protobuf_append_message(message, field, &pair);
    }
}

// The runtimes give no buckets, and Dynatrace takes no summaries, so quantiles are gauges.
static void add_quantiles(struct encoder *encoder, const struct series *series)
{
    const struct counter_reading *reading = &series->latest;
    AUTO_TEXT struct text point = {0};
    for (size_t i = 0; i < COUNTER_QUANTILES; i++) {
        if (reading->quantiles[i].kind == CELL_UNKNOWN)
            continue;
        protobuf_append_fixed64(&point, POINT_TIME, series->updated_ns);
        protobuf_append_double(&point, NUMBER_VALUE, cell_as_real(reading->quantiles[i]));
        append_attributes(&point, NUMBER_ATTRIBUTE, reading->attributes, reading->attribute_count);
        append_attributes(&point, NUMBER_ATTRIBUTE,
                          &(struct counter_attribute){"quantile", COUNTER_QUANTILE_NAMES[i]}, 1);
        protobuf_append_message(&encoder->quantiles, DATA_POINT, &point);
    }
}

static void add_point(struct encoder *encoder, const struct series *series)
{
    const struct counter_reading *reading = &series->latest;
    bool is_histogram = reading->kind == COUNTER_DISTRIBUTION;
    struct series_mark since = counter_accumulates(reading->kind) && !encoder->is_cumulative
                                   ? *series->mark
                                   : (struct series_mark){.time_ns = series->start_ns};
    if (series->is_duplicate || series->updated_ns <= series->mark->time_ns)
        return;
    // A total that has fallen has begun anew.
    if (!reading->is_increment && reading->value < since.value)
        since.value = 0;
    AUTO_TEXT struct text point = {0};
    if (reading->kind != COUNTER_GAUGE)
        protobuf_append_fixed64(&point, POINT_START, since.time_ns);
    protobuf_append_fixed64(&point, POINT_TIME, series->updated_ns);
    protobuf_append_double(&point, is_histogram ? HISTOGRAM_SUM : NUMBER_VALUE,
                           reading->value - since.value);
    if (is_histogram) {
        protobuf_append_fixed64(&point, HISTOGRAM_COUNT, reading->count - since.count);
        add_quantiles(encoder, series);
    }
    append_attributes(&point, is_histogram ? HISTOGRAM_ATTRIBUTE : NUMBER_ATTRIBUTE,
                      reading->attributes, reading->attribute_count);
    protobuf_append_message(&encoder->points, DATA_POINT, &point);
    *series->mark = (struct series_mark){series->updated_ns, reading->value, reading->count};
}

static void add_metric(struct encoder *encoder, const struct counter_reading *reading,
                       const char *suffix, unsigned field, struct text *data)
{
    AUTO_TEXT struct text name = {0};
    AUTO_TEXT struct text metric = {0};
    counter_append_full_name(reading, &name);
    text_append(&name, suffix);
    protobuf_append_string(&metric, METRIC_NAME, text_string(&name));
    protobuf_append_string(&metric, METRIC_DESCRIPTION, reading->description);
    protobuf_append_string(&metric, METRIC_UNIT, reading->unit);
    protobuf_append_message(&metric, field, data);
    protobuf_append_message(&encoder->metrics, SCOPE_METRICS_METRIC, &metric);
}

// A level is a sum that is not monotonic, and such a sum is cumulative whatever is preferred.
static void end_metric(struct encoder *encoder, const struct counter_reading *reading)
{
    static const unsigned fields[] = {
        [COUNTER_GAUGE] = METRIC_GAUGE,
        [COUNTER_LEVEL] = METRIC_SUM,
        [COUNTER_TOTAL] = METRIC_SUM,
        [COUNTER_DISTRIBUTION] = METRIC_HISTOGRAM,
    };
    bool is_delta = counter_accumulates(reading->kind) && !encoder->is_cumulative;
    if (!encoder->points.length)
        return;
    if (reading->kind != COUNTER_GAUGE)
        protobuf_append_number(&encoder->points, DATA_TEMPORALITY,
                               is_delta ? TEMPORALITY_DELTA : TEMPORALITY_CUMULATIVE);
    if (reading->kind == COUNTER_TOTAL)
        protobuf_append_number(&encoder->points, DATA_IS_MONOTONIC, true);
    add_metric(encoder, reading, "", fields[reading->kind], &encoder->points);
    if (encoder->quantiles.length)
        add_metric(encoder, reading, ".quantiles", METRIC_GAUGE, &encoder->quantiles);
}

static void end_scope(struct encoder *encoder, const char *source)
{
    AUTO_TEXT struct text scope = {0};
    if (!encoder->metrics.length)
        return;
    protobuf_append_string(&scope, SCOPE_NAME, source);
    protobuf_append_message(&encoder->metrics, SCOPE_METRICS_SCOPE, &scope);
    protobuf_append_message(&encoder->scopes, RESOURCE_METRICS_SCOPE_METRICS, &encoder->metrics);
}

struct error *otlp_append_request(const struct metrics_view *view, bool is_cumulative,
                                  struct text *request)
{
    CLEANUP(encoder_deinit) struct encoder encoder = {.is_cumulative = is_cumulative};
    AUTO_TEXT struct text resource = {0};
    vector_each (series, &view->series) {
        const struct counter_reading *own = &series->latest;
        const struct counter_reading *next =
            series < vector_last(&view->series) ? &series[1].latest : NULL;
        bool ends_scope = !next || !string_equal(next->source, own->source);
        add_point(&encoder, series);
        if (ends_scope || !string_equal(next->name, own->name) || next->kind != own->kind)
            end_metric(&encoder, own);
        if (ends_scope)
            end_scope(&encoder, own->source);
    }
    if (!encoder.scopes.length)
        return text_check(&encoder.scopes);
    append_attributes(&resource, RESOURCE_ATTRIBUTE, view->resource->items, view->resource->count);
    protobuf_append_message(&encoder.scopes, RESOURCE_METRICS_RESOURCE, &resource);
    protobuf_append_message(request, REQUEST_RESOURCE_METRICS, &encoder.scopes);
    return text_check(request);
}

uint64_t otlp_count_rejected(struct bytes response)
{
    struct cursor fields = cursor_at(response, 0);
    for (struct protobuf_field field; protobuf_next_field(&fields, &field);) {
        if (field.number == RESPONSE_PARTIAL_SUCCESS)
            return protobuf_number_in(field.bytes, PARTIAL_SUCCESS_REJECTED);
    }
    return 0;
}
