#include "core/metrics/prometheus.h"

#include <ctype.h>

#include "core/base/unicode.h"

// Prometheus wants base units.
static const struct unit {
    const char *name;
    const char *suffix;
    double factor;
    double divisor;
} units[] = {
    {"s", "seconds", 1, 1},
    {"ms", "seconds", 1, 1e3},
    {"us", "seconds", 1, 1e6},
    {"ns", "seconds", 1, 1e9},
    {"min", "seconds", 60, 1},
    {"h", "seconds", 3600, 1},
    {"By", "bytes", 1, 1},
    {"kBy", "bytes", 1e3, 1},
    {"MBy", "bytes", 1e6, 1},
    {"GBy", "bytes", 1e9, 1},
    {"KiBy", "bytes", KIB, 1},
    {"MiBy", "bytes", MIB, 1},
    {"GiBy", "bytes", GIB, 1},
    {"%", "percent", 1, 1},
    {"Cel", "celsius", 1, 1},
    {"1", "", 1, 1},
    {"By/s", "bytes_per_second", 1, 1},
};

struct entry {
    const char *family;
    const struct series *series;
    struct unit unit;
};

struct writer {
    VECTOR(struct entry) entries;
    struct map taken; // This has each series that was written, and each name that a summary uses.
    struct arena arena;
};

static void writer_deinit(struct writer *writer)
{
    vector_deinit(&writer->entries);
    map_deinit(&writer->taken);
    arena_deinit(&writer->arena);
}

// The words of the name are appended in lower case, each after an underscore unless it is first.
static void append_words(struct text *text, const char *name)
{
    bool is_new_word = true;
    for (const char *at = name; *at; at++) {
        if (!isascii(*at) || !isalnum(*at)) {
            is_new_word = true;
            continue;
        }
        if (text->length ? is_new_word || (isupper(*at) && islower(at[-1])) : isdigit(*at))
            text_append_char(text, '_');
        text_append_char(text, isupper(*at) ? (char)(*at - 'A' + 'a') : *at);
        is_new_word = false;
    }
}

// A unit in braces only says what is counted.
static struct unit find_unit(const char *name)
{
    array_each (unit, units) {
        if (string_equal(unit->name, name))
            return *unit;
    }
    return (struct unit){name, *name == '{' ? "" : name, 1, 1};
}

static void append_suffix(struct text *name, const char *suffix)
{
    size_t length = name->length;
    append_words(name, suffix);
    size_t added = name->length - length;
    if (added && added <= length &&
        !memcmp(name->data + length - added, name->data + length, added))
        text_truncate(name, length);
}

static struct error *add_entry(struct writer *writer, const struct series *series)
{
    AUTO_TEXT struct text full = {0};
    AUTO_TEXT struct text name = {0};
    struct unit unit = find_unit(series->latest.unit);
    counter_append_full_name(&series->latest, &full);
    append_words(&name, text_string(&full));
    text_append(&name, name.length ? "" : "unnamed");
    append_suffix(&name, unit.suffix);
    append_suffix(&name, series->latest.kind == COUNTER_TOTAL ? "total" : "");
    return vector_push(&writer->entries,
                       (struct entry){ALLOCATED(text_keep(&name, &writer->arena)), series, unit});
}

static void append_escaped(struct text *text, const char *string, bool is_quoted)
{
    while (*string) {
        uint32_t character;
        if (!utf8_next(&string, &character))
            character = REPLACEMENT_CHARACTER;
        if (character == '\\' || character == '\n' || (character == '"' && is_quoted))
            text_append_char(text, '\\');
        text_append_utf8(text, character == '\n' ? 'n' : character);
    }
}

// Each label has a comma before it. A name that is taken or reserved gets underscores after it.
static void append_labels(struct text *labels, const struct counter_attribute *attributes,
                          size_t count)
{
    AUTO_TEXT struct text used = {0};
    text_append(&used, ",quantile=,le=,otel_scope_name=");
    for (size_t i = 0; i < count; i++) {
        AUTO_TEXT struct text name = {0};
        AUTO_TEXT struct text start = {0};
        append_words(&name, attributes[i].key);
        text_format(&start, ",%s=", name.length ? name.data : "key");
        while (!start.exhausted && strstr(text_string(&used), start.data)) {
            text_truncate(&start, start.length - 1);
            text_append(&start, "_=");
        }
        text_append(&used, text_string(&start));
        text_format(labels, "%s\"", text_string(&start));
        append_escaped(labels, attributes[i].value, true);
        text_append_char(labels, '"');
    }
}

static void append_line(struct text *page, const char *family, const char *suffix,
                        const struct text *labels, double value)
{
    text_format(page, "%s%s", family, suffix);
    if (labels->length)
        text_format(page, "{%s}", labels->data + 1);
    text_append_char(page, ' ');
    text_append_real(page, value, false);
    text_append_char(page, '\n');
}

// Some endings are reserved for other types than gauges, but OpenTelemetry's names have them.
static const char *type_of(const struct entry *entry)
{
    static const char *const reserved[] = {"_count", "_sum", "_bucket", "_total"};
    enum counter_kind kind = entry->series->latest.kind;
    if (counter_accumulates(kind))
        return kind == COUNTER_TOTAL ? "counter" : "summary";
    array_each (ending, reserved) {
        if (string_ends_with(entry->family, *ending))
            return "untyped";
    }
    return "gauge";
}

static void append_heading(struct text *page, const struct entry *entry)
{
    const struct counter_reading *reading = &entry->series->latest;
    const char *description = reading->description + strspn(reading->description, " \t");
    text_format(page, "# HELP %s ", entry->family);
    append_escaped(page, *description ? description : reading->name, false);
    text_format(page, "\n# TYPE %s %s\n", entry->family, type_of(entry));
}

static void append_values(struct text *page, const struct entry *entry, struct text *labels)
{
    const struct counter_reading *reading = &entry->series->latest;
    const struct unit *unit = &entry->unit;
    bool is_summary = reading->kind == COUNTER_DISTRIBUTION;
    size_t length = labels->length;
    for (size_t i = 0; i < COUNTER_QUANTILES && is_summary; i++) {
        if (reading->quantiles[i].kind == CELL_UNKNOWN)
            continue;
        text_format(labels, ",quantile=\"%s\"", COUNTER_QUANTILE_NAMES[i]);
        append_line(page, entry->family, "", labels,
                    cell_as_real(reading->quantiles[i]) * unit->factor / unit->divisor);
        text_truncate(labels, length);
    }
    append_line(page, entry->family, is_summary ? "_sum" : "", labels,
                reading->value * unit->factor / unit->divisor);
    if (is_summary)
        append_line(page, entry->family, "_count", labels, (double)reading->count);
}

static struct error *take_name(struct writer *writer, const char *family, const char *rest)
{
    char *name = ALLOCATED(arena_format(&writer->arena, "%s%s", family, rest));
    return map_put_name(&writer->taken, name, name);
}

// The head is the first entry of the same family.
static struct error *append_entry(struct writer *writer, const struct entry *entry,
                                  const struct entry *head, struct text *page,
                                  struct partial *partial)
{
    const struct counter_reading *reading = &entry->series->latest;
    AUTO_TEXT struct text labels = {0};
    AUTO_TEXT struct text key = {0};
    append_labels(&labels, reading->attributes, reading->attribute_count);
    if (!reading->is_name_local && !string_equal(reading->source, SAMPLED_SOURCE)) {
        text_append(&labels, ",otel_scope_name=\"");
        append_escaped(&labels, reading->source, true);
        text_append_char(&labels, '"');
    }
    text_format(&key, "%s{%s", entry->family, text_string(&labels));
    TRY(text_check(&labels));
    if (!string_equal(type_of(entry), type_of(head)) ||
        map_get_name(&writer->taken, text_string(&key)) ||
        map_get_name(&writer->taken, entry->family)) {
        partial_add(partial, 0, 0, "Prometheus is not given %s, since another counter is %s there",
                    reading->name, entry->family);
        return NULL;
    }
    if (entry == head)
        append_heading(page, entry);
    append_values(page, entry, &labels);
    if (entry == head && reading->kind == COUNTER_DISTRIBUTION) {
        TRY(take_name(writer, entry->family, "_sum"));
        TRY(take_name(writer, entry->family, "_count"));
    }
    return take_name(writer, text_string(&key), "");
}

static int compare_entries(const void *left, const void *right)
{
    const struct entry *a = left;
    const struct entry *b = right;
    return strcmp(a->family, b->family) ?: (a->series > b->series) - (a->series < b->series);
}

struct error *prometheus_append(const struct metrics_view *view, struct text *page,
                                struct partial *partial)
{
    CLEANUP(writer_deinit) struct writer writer = {0};
    const struct series target = {.latest = {.kind = COUNTER_GAUGE,
                                             .source = SAMPLED_SOURCE,
                                             .name = "target.info",
                                             .unit = "",
                                             .description = "The labels describe the process.",
                                             .attributes = view->resource->items,
                                             .attribute_count = view->resource->count,
                                             .value = 1}};
    TRY(add_entry(&writer, &target));
    vector_each (series, &view->series) {
        if (!series->is_duplicate)
            TRY(add_entry(&writer, series));
    }
    vector_sort(&writer.entries, compare_entries);
    const struct entry *head = writer.entries.items;
    vector_each (entry, &writer.entries) {
        head = string_equal(head->family, entry->family) ? head : entry;
        TRY(append_entry(&writer, entry, head, page, partial));
    }
    return text_check(page);
}
