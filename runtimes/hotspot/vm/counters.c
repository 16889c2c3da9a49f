#include "runtimes/hotspot/vm/counters.h"

#include <stdarg.h>

enum {
    MOST_COUNTERS = 1 << 12,
    LONGEST_NAME = 128,
    LONGEST_TEXT = 1024,
    US_PER_SECOND = 1000000,
};

static struct error *note_counter(struct hotspot *jvm, uint64_t entry)
{
    uint64_t name;
    uint64_t data;
    AUTO_TEXT struct text text = {0};
    TRY(layout_read(&jvm->layout, JVM_COUNTER_NAME, entry, sizeof(int32_t), &name));
    TRY(layout_read(&jvm->layout, JVM_COUNTER_DATA, entry, sizeof(int32_t), &data));
    TRY(target_read_string(jvm->target, entry + name, LONGEST_NAME, &text));
    return published_put(&jvm->counters, &text, entry + data);
}

// The counters that matter are made before any Java runs, and never move.
static struct error *list_counters(struct hotspot *jvm)
{
    uint64_t start;
    uint64_t count;
    uint64_t offset;
    TRY(layout_read_word(&jvm->layout, JVM_COUNTERS, 0, &start));
    TRY(layout_read(&jvm->layout, JVM_COUNTERS_COUNT, start, sizeof(int32_t), &count));
    TRY(layout_read(&jvm->layout, JVM_COUNTERS_FIRST, start, sizeof(int32_t), &offset));
    for (uint64_t i = 0; i < min_u64(count, MOST_COUNTERS); i++) {
        uint64_t length;
        TRY(note_counter(jvm, start + offset));
        TRY(layout_read(&jvm->layout, JVM_COUNTER_LENGTH, start + offset, sizeof(int32_t),
                        &length));
        offset += length;
    }
    return NULL;
}

static bool find_counter(struct hotspot *jvm, const char *name, uint64_t *address)
{
    if (jvm->counters.values.count == 0)
        error_destroy(list_counters(jvm));
    return published_find(&jvm->counters, name, address);
}

struct cell counter_read(struct hotspot *jvm, enum cell_kind kind, const char *format, ...)
{
    char name[LONGEST_NAME];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name, sizeof(name), format, arguments);
    va_end(arguments);
    uint64_t address;
    struct cell cell = {.kind = kind};
    bool is_known = find_counter(jvm, name, &address) &&
                    !error_consume(target_read_word(jvm->target, address, &cell.bits));
    return cell_if(is_known, cell);
}

void counter_append_text(struct hotspot *jvm, const char *name, struct text *text)
{
    uint64_t address;
    if (find_counter(jvm, name, &address))
        error_destroy(target_read_string(jvm->target, address, LONGEST_TEXT, text));
}

struct cell counter_microseconds(struct hotspot *jvm, struct cell ticks)
{
    uint64_t per_second = counter_read(jvm, CELL_COUNT, "sun.os.hrt.frequency").bits;
    if (ticks.kind == CELL_UNKNOWN || per_second < US_PER_SECOND)
        return cell_unknown();
    return cell_integer((int64_t)(ticks.bits / (per_second / US_PER_SECOND)));
}
