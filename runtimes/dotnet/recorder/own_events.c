#include "runtimes/dotnet/recorder/own_events.h"

#include <stdio.h>

enum {
    MOST_WAITING = 1 << 16,
    MOST_THREADS = 1 << 16,
    MOST_ADDRESSES = 1 << 18,
};

struct watched_thread {
    uint64_t id;
    uint64_t seen_ns;
    char name[64];
};

static void free_threads(struct map *threads)
{
    size_t place = 0;
    for (struct watched_thread *thread; (thread = map_next(threads, &place));)
        free(thread);
    map_deinit(threads);
}

void process_watch_deinit(struct process_watch *watch)
{
    vector_deinit(&watch->waiting);
    free_threads(&watch->threads);
    map_deinit(&watch->addresses);
}

static void drop_waiting(struct process_watch *watch, size_t count)
{
    watch->waiting.count -= count;
    if (count)
        memmove(watch->waiting.items, watch->waiting.items + count,
                watch->waiting.count * sizeof(struct usage_sample));
}

bool process_watch_look(struct process_watch *watch, const struct target *target, uint64_t now_ns)
{
    struct running_usage usage;
    if (watch->looked_ns && now_ns < watch->looked_ns + NS_PER_SECOND)
        return true;
    if (error_consume(recorder_read_usage(target, &usage)))
        return false;
    double busy = (double)(usage.cpu_ns - watch->cpu_ns) / (double)(now_ns - watch->looked_ns);
    drop_waiting(watch, watch->waiting.count == MOST_WAITING ? MOST_WAITING / 2 : 0);
    if (watch->looked_ns)
        error_destroy(vector_push(
            &watch->waiting, (struct usage_sample){now_ns, busy, usage.resident, usage.threads}));
    watch->looked_ns = now_ns;
    watch->cpu_ns = usage.cpu_ns;
    return true;
}

static struct error *note_thread(void *context, uint64_t id, const char *name)
{
    struct process_watch *watch = context;
    struct watched_thread *thread = map_get(&watch->threads, id);
    if (!thread) {
        AUTO_FREE struct watched_thread *added = ALLOCATED(malloc(sizeof(*added)));
        TRY(map_put(&watch->threads, id, added));
        thread = TAKE(added);
    }
    *thread = (struct watched_thread){.id = id, .seen_ns = watch->listed_ns};
    snprintf(thread->name, sizeof(thread->name), "%s", name);
    return NULL;
}

struct error *process_watch_list_threads(struct process_watch *watch, const struct target *target,
                                         uint64_t now_ns, uint64_t oldest_ns)
{
    CLEANUP(free_threads) struct map earlier = watch->threads;
    size_t place = 0;
    watch->threads = (struct map){0};
    for (const struct watched_thread *thread; (thread = map_next(&earlier, &place));) {
        watch->listed_ns = thread->seen_ns;
        if (thread->seen_ns >= oldest_ns && watch->threads.count < MOST_THREADS)
            TRY(note_thread(watch, thread->id, thread->name));
    }
    watch->listed_ns = now_ns;
    return error_keep_fatal(recorder_each_thread(target, note_thread, watch));
}

// A return address stands for the call before it.
struct error *process_watch_note_stack(struct process_watch *watch, struct bytes stack)
{
    for (size_t at = 0; at + sizeof(uint64_t) <= stack.size; at += sizeof(uint64_t)) {
        uintptr_t address = load_u64(stack.data + at) - (at > 0);
        if (address && watch->addresses.count < MOST_ADDRESSES)
            // NOLINTNEXTLINE(performance-no-int-to-ptr)
            TRY(map_put(&watch->addresses, address, (void *)address));
    }
    return NULL;
}

struct error *process_watch_catch_up(struct process_watch *watch, uint64_t time_ns,
                                     struct backlog *backlog)
{
    size_t count = 0;
    for (; count < watch->waiting.count && watch->waiting.items[count].time_ns <= time_ns;
         count++) {
        const struct usage_sample *sample = &watch->waiting.items[count];
        struct bytes all = {(const uint8_t *)sample, sizeof(*sample)};
        TRY(backlog_add(backlog, OWN_EVENT_USAGE,
                        &(struct nettrace_event){
                            .time_ns = sample->time_ns,
                            .payload = bytes_slice(all, sizeof(sample->time_ns), SIZE_MAX)}));
    }
    drop_waiting(watch, count);
    return NULL;
}

// The kernel may have cut a name in the middle of a character.
static void append_utf16(struct text *text, const char *string)
{
    while (*string) {
        uint32_t character;
        if (!utf8_next(&string, &character) || character > UINT16_MAX)
            character = REPLACEMENT_CHARACTER;
        diagnostic_append_number(text, character, sizeof(uint16_t));
    }
    diagnostic_append_number(text, 0, sizeof(uint16_t));
}

static struct error *describe_events(struct trace_file *file)
{
    static const struct own_type {
        enum own_event id;
        const char *name;
        size_t field_count;
        struct payload_field fields[4];
    } types[] = {
        {OWN_EVENT_PROVIDER,
         "Provider",
         4,
         {{"Name", .code = FIELD_STRING},
          {"Keywords", .code = FIELD_U64},
          {"Level", .code = FIELD_U32},
          {"Arguments", .code = FIELD_STRING}}},
        {OWN_EVENT_THREAD,
         "Thread",
         2,
         {{"Id", .code = FIELD_U64}, {"Name", .code = FIELD_STRING}}},
        {OWN_EVENT_USAGE,
         "Usage",
         3,
         {{"Processors", .code = FIELD_DOUBLE},
          {"Resident", .code = FIELD_U64},
          {"Threads", .code = FIELD_U64}}},
        {OWN_EVENT_CODE,
         "Code",
         2,
         {{"Address", .code = FIELD_U64}, {"Function", .code = FIELD_STRING}}},
    };
    array_each (type, types) {
        AUTO_TEXT struct text text = {0};
        append_utf16(&text, OWN_PROVIDER);
        diagnostic_append_number(&text, type->id, sizeof(uint32_t));
        append_utf16(&text, type->name);
        diagnostic_append_number(&text, 0, sizeof(uint64_t)); // These are its keywords.
        diagnostic_append_number(&text, 0, sizeof(uint32_t)); // This is its version.
        diagnostic_append_number(&text, EVENT_LEVEL_INFORMATIONAL, sizeof(uint32_t));
        diagnostic_append_number(&text, type->field_count, sizeof(uint32_t));
        for (size_t i = 0; i < type->field_count; i++) {
            diagnostic_append_number(&text, type->fields[i].code, sizeof(uint32_t));
            append_utf16(&text, type->fields[i].name);
        }
        TRY(text_check(&text));
        TRY(trace_file_add_type(file, type->id, text_bytes(&text)));
    }
    return NULL;
}

// This empties the payload for the next event.
static struct error *add_event(struct segment *segment, enum own_event id, uint64_t time_ns,
                               struct text *payload)
{
    TRY(text_check(payload));
    TRY(segment_add(segment, id,
                    &(struct nettrace_event){.time_ns = time_ns, .payload = text_bytes(payload)}));
    text_truncate(payload, 0);
    return NULL;
}

static struct error *add_code(struct segment *segment, struct program *program, uint64_t time_ns,
                              const struct map *addresses)
{
    AUTO_TEXT struct text payload = {0};
    size_t index = 0;
    for (const void *address; (address = map_next(addresses, &index));) {
        struct place place = {0};
        TRY(error_keep_fatal(program_place(program, (uintptr_t)address, &place)));
        if (!place.name)
            continue;
        diagnostic_append_number(&payload, (uintptr_t)address, sizeof(uint64_t));
        append_utf16(&payload, place.name);
        TRY(add_event(segment, OWN_EVENT_CODE, time_ns, &payload));
    }
    return NULL;
}

struct error *own_events_write(struct trace_file *file, struct program *program, uint64_t time_ns,
                               const struct provider_list *providers,
                               const struct process_watch *watch)
{
    CLEANUP(segment_deinit) struct segment segment = {0};
    AUTO_TEXT struct text payload = {0};
    TRY(describe_events(file));
    for (size_t i = 0; i < providers->count; i++) {
        const struct event_provider *provider = &providers->items[i];
        append_utf16(&payload, provider->name);
        diagnostic_append_number(&payload, provider->keywords, sizeof(uint64_t));
        diagnostic_append_number(&payload, provider->level, sizeof(uint32_t));
        append_utf16(&payload, provider->arguments ?: "");
        TRY(add_event(&segment, OWN_EVENT_PROVIDER, time_ns, &payload));
    }
    size_t place = 0;
    for (const struct watched_thread *thread; (thread = map_next(&watch->threads, &place));) {
        diagnostic_append_number(&payload, thread->id, sizeof(uint64_t));
        append_utf16(&payload, thread->name);
        TRY(add_event(&segment, OWN_EVENT_THREAD, time_ns, &payload));
    }
    TRY(add_code(&segment, program, time_ns, &watch->addresses));
    return trace_file_take_segment(file, &segment);
}
