#include "core/profile/perf/perf_records.h"

enum {
    WORD = sizeof(uint64_t),
    HALF = sizeof(uint32_t),
    TRAILER = 4 * WORD,
};

static struct perf_event *find_event(struct perf_events *events, uint64_t id)
{
    uintptr_t place = (uintptr_t)map_get(&events->by_id, id);
    return place ? &events->all.items[place - 1] : NULL;
}

static void parse_origin(struct cursor *fields, struct perf_record *record)
{
    record->pid = cursor_unsigned(fields, HALF);
    record->thread.id = record->thread.own_id = cursor_unsigned(fields, HALF);
    record->time_ns = cursor_unsigned(fields, WORD);
    record->stream = cursor_unsigned(fields, WORD);
}

static void parse_period(struct cursor *fields, struct perf_record *record)
{
    const struct perf_event *event = record->event;
    bool has_own = event->sample_type & PERF_SAMPLE_PERIOD;
    record->period = has_own ? cursor_unsigned(fields, WORD) : event->period;
    if (event->changed_ns && record->stream == event->id)
        record->period =
            record->time_ns < event->changed_ns ? event->earlier_period : event->period;
}

// The record's last word says how much of the room for the stack was used.
static void parse_stack(struct cursor *fields, struct perf_record *record)
{
    uint64_t room = cursor_unsigned(fields, WORD);
    uint64_t used = room ? load_u64(fields->bytes.data + fields->bytes.size - WORD) : 0;
    record->stack = (struct bytes){cursor_take(fields, used), used};
    record->is_stack_cut = room && used == room;
}

static bool parse_sample(struct perf_events *events, const struct arch *arch, struct cursor *fields,
                         struct perf_record *record)
{
    record->event = find_event(events, cursor_unsigned(fields, WORD));
    if (!record->event)
        return false;
    parse_origin(fields, record);
    parse_period(fields, record);
    if (record->event->sample_type & PERF_SAMPLE_CALLCHAIN) {
        uint64_t size = cursor_unsigned(fields, WORD) * WORD;
        record->kernel_frames = (struct bytes){cursor_take(fields, size), size};
    }
    if (cursor_unsigned(fields, WORD) != PERF_SAMPLE_REGS_ABI_64)
        return !fields->overrun;
    for (int i = 0, count = __builtin_popcountll(arch->perf_register_mask); i < count; i++)
        registers_set(&record->thread.registers, arch->perf_registers[i],
                      cursor_unsigned(fields, WORD));
    if (record->event->sample_type & PERF_SAMPLE_STACK_USER)
        parse_stack(fields, record);
    return !fields->overrun;
}

// Both kinds have the process and its parent, and then the thread and its parent.
static void parse_task(struct cursor *fields, struct perf_record *record)
{
    record->pid = cursor_unsigned(fields, HALF);
    cursor_take(fields, HALF);
    record->thread.id = record->thread.own_id = cursor_unsigned(fields, HALF);
    record->parent = cursor_unsigned(fields, HALF);
}

static bool parse_other(const struct perf_event_header *header, struct cursor *fields,
                        struct perf_record *record)
{
    switch (header->type) {
    case PERF_RECORD_SWITCH:
        record->kind = !(header->misc & PERF_RECORD_MISC_SWITCH_OUT)        ? RECORD_SWITCHED_IN
                       : header->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? RECORD_PREEMPTED
                                                                            : RECORD_FELL_ASLEEP;
        return true;
    case PERF_RECORD_LOST:
        record->kind = RECORD_LOST;
        cursor_take(fields, WORD);
        record->lost = cursor_unsigned(fields, WORD);
        return true;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        record->kind = header->type == PERF_RECORD_FORK ? RECORD_THREAD_BEGAN : RECORD_THREAD_ENDED;
        parse_task(fields, record);
        return true;
    case PERF_RECORD_COMM:
        record->kind = RECORD_THREAD_NAMED;
        record->pid = cursor_unsigned(fields, HALF);
        record->thread.id = record->thread.own_id = cursor_unsigned(fields, HALF);
        record->thread.name = cursor_string(fields);
        return record->thread.name != NULL;
    default:
        return false;
    }
}

bool perf_record_parse(struct perf_events *events, const struct arch *arch, struct bytes bytes,
                       struct perf_record *record)
{
    struct perf_event_header header;
    if (bytes.size < sizeof(header) + TRAILER)
        return false;
    memcpy(&header, bytes.data, sizeof(header));
    struct cursor fields = cursor_at(bytes, sizeof(header));
    *record = (struct perf_record){.is_in_kernel = (header.misc & PERF_RECORD_MISC_CPUMODE_MASK) ==
                                                   PERF_RECORD_MISC_KERNEL};
    if (header.type == PERF_RECORD_SAMPLE)
        return parse_sample(events, arch, &fields, record);
    struct cursor trailer = cursor_at(bytes, bytes.size - TRAILER);
    parse_origin(&trailer, record);
    record->event = find_event(events, cursor_unsigned(&trailer, WORD));
    return record->event && parse_other(&header, &fields, record);
}

struct error *perf_events_drain(struct perf_events *events, const struct arch *arch,
                                perf_record_visitor *visit, void *context)
{
    TRY(perf_rings_collect(events->rings, &events->batch));
    vector_each (entry, &events->batch.entries) {
        struct bytes bytes =
            bytes_slice(text_bytes(&events->batch.records), entry->offset, entry->size);
        struct perf_record record;
        if (perf_record_parse(events, arch, bytes, &record))
            TRY(visit(context, &record));
    }
    return NULL;
}
