#include "runtimes/dotnet/recording/recording.h"

#include <inttypes.h>

#define PIECE_SIZE (256 * KIB)

enum {
    MOST_TYPES = 1 << 16
};

struct reading {
    struct recording *recording;
    struct nettrace_reader reader;
    struct bytes rest;
    bool is_first;
};

static void reading_deinit(struct reading *reading)
{
    if (reading->is_first) {
        reading->recording->described = reading->reader.type_arena;
        reading->reader.type_arena = (struct arena){0};
    }
    nettrace_reader_deinit(&reading->reader);
}

void recording_destroy(struct recording *recording)
{
    vector_deinit(&recording->types);
    map_deinit(&recording->type_names);
    map_deinit(&recording->thread_names);
    method_map_deinit(&recording->code);
    vector_deinit(&recording->settings);
    arena_deinit(&recording->arena);
    arena_deinit(&recording->described);
    free(recording);
}

static struct error *adopt_type(struct recording *recording, const struct nettrace_type *described)
{
    struct arena *arena = &recording->arena;
    const char *name;
    if (recording->types.count == MOST_TYPES)
        return error_create(ERROR_REFUSED, "it has more than %d types of event, which is the limit",
                            MOST_TYPES);
    struct recorded_type *type = ALLOCATED(arena_new(arena, struct recorded_type, 1));
    *type = (struct recorded_type){.schema = described->schema, .known = known_event_of(described)};
    TRY(known_event_describe(type->known, described->version, arena, &name, &type->schema));
    if (!name && *described->name)
        name = ALLOCATED(arena_format(arena, "%s/%s", described->provider, described->name));
    if (!name)
        name = ALLOCATED(arena_format(arena, "%s/EventID(%u)", described->provider, described->id));
    const struct recorded_type *namesake = map_get_name(&recording->type_names, name);
    type->shown =
        (struct event_type){name, namesake ? namesake->shown.index : recording->type_names.count,
                            type->schema.columns, type->schema.column_count};
    TRY(map_put_name(&recording->type_names, name, type));
    return vector_push(&recording->types, type);
}

// A file without a header has nothing to give. Past that, damage only ends it.
static struct error *end_early(struct reading *reading, struct error *damage)
{
    struct nettrace_reader *reader = &reading->reader;
    if (error_is_fatal(damage) || (damage && !reader->ticks_per_second))
        return damage;
    if (!reader->ticks_per_second)
        return error_create(ERROR_CORRUPT, "the recording is cut off in its header");
    uint64_t unread = reader->input.length - reader->consumed + reading->rest.size;
    if (reading->is_first)
        partial_add(&reading->recording->losses, 0, unread, "%s, so its later events are missing",
                    damage ? damage->message : "the recording is cut off");
    error_destroy(damage);
    nettrace_cut_off(reader);
    return NULL;
}

// The event is NULL at the end.
static struct error *next_event(struct reading *reading, const struct nettrace_event **event)
{
    struct nettrace_reader *reader = &reading->reader;
    for (;;) {
        struct error *damage = nettrace_peek(reader, event);
        if (!damage && (*event || reader->has_ended))
            return NULL;
        TRY(damage ? NULL : program_check_interrupt(reading->recording->program));
        struct bytes piece = bytes_slice(reading->rest, 0, PIECE_SIZE);
        if (damage || piece.size == 0) {
            TRY(end_early(reading, damage));
        } else {
            reading->rest = bytes_slice(reading->rest, piece.size, SIZE_MAX);
            TRY(nettrace_feed(reader, piece));
        }
    }
}

static struct error *adopt_descriptions(struct recording *recording,
                                        const struct nettrace_reader *reader)
{
    recording->header = reader->header;
    while (recording->types.count < reader->described.count)
        TRY(adopt_type(recording, reader->described.items[recording->types.count]));
    return NULL;
}

struct error *recording_read(struct recording *recording, recorded_event_visitor *visit,
                             void *context)
{
    CLEANUP(reading_deinit)
    struct reading reading = {.recording = recording,
                              .rest = target_file(program_target(recording->program)),
                              .is_first = !recording->is_surveyed};
    const struct nettrace_header *header = &recording->header;
    for (const struct nettrace_event *raw;; nettrace_skip(&reading.reader)) {
        TRY(next_event(&reading, &raw));
        if (reading.is_first)
            TRY(adopt_descriptions(recording, &reading.reader));
        if (!raw)
            return NULL;
        if (raw->type && raw->type->ordinal >= recording->types.count)
            return error_create(ERROR_CORRUPT, "the file has changed since it was opened");
        uint64_t before = header->time_ns - min_u64(raw->time_ns, header->time_ns);
        uint64_t after =
            min_u64(raw->time_ns - min_u64(raw->time_ns, header->time_ns), INT64_MAX / 4);
        TRY(visit(context, &(struct recorded_event){
                               raw, raw->type ? recording->types.items[raw->type->ordinal] : NULL,
                               header->epoch_ns - min_u64(before, header->epoch_ns) + after}));
    }
}

bool recording_is_about(const struct recording *recording, const struct nettrace_event *event)
{
    const struct nettrace_thread *thread = event->described_thread;
    return !thread || !thread->pid || !recording->facts.pid || thread->pid == recording->facts.pid;
}

struct event_thread recording_thread(const struct recording *recording,
                                     const struct nettrace_event *event)
{
    const char *name = event->described_thread ? event->described_thread->name : NULL;
    return (struct event_thread){.id = event->thread,
                                 .name = name ?: map_get(&recording->thread_names, event->thread)};
}

void recording_add_omissions(const struct recording *recording, const struct named_stack *named,
                             struct partial *partial)
{
    partial_merge(partial, &recording->losses);
    if (named->unnamed && recording->is_native_aot && !recording->counts[EVENT_OWN_CODE])
        partial_add(partial, 0, 0,
                    "Native AOT names no methods in a recording, so its frames are [unknown]; "
                    "`record` adds their names");
    if (named->unnamed && !recording->counts[EVENT_RUNDOWN_COMPLETE])
        partial_add(partial, 0, 0,
                    "the recording lacks the rundown, in which the runtime names its methods as a "
                    "session is stopped, so %" PRIu64 " frames are [unknown]",
                    named->unnamed);
}

struct listing {
    struct recording *recording;
    const struct event_query *query;
    bool *is_wanted; // This is by the types' ordinals.
    struct payload_values values;
    struct named_stack named;
    uint64_t undecoded;
};

static void listing_deinit(struct listing *listing)
{
    free(listing->is_wanted);
    payload_values_deinit(&listing->values);
    named_stack_deinit(&listing->named);
}

static struct error *list_event(void *context, const struct recorded_event *recorded)
{
    struct listing *listing = context;
    struct recording *recording = listing->recording;
    const struct nettrace_event *raw = recorded->raw;
    if (!recorded->type || !listing->is_wanted[raw->type->ordinal])
        return NULL;
    struct event_thread thread = recording_thread(recording, raw);
    struct event event = {&recorded->type->shown,
                          {.time_ns = recorded->time_ns, .thread = thread.id ? &thread : NULL},
                          NULL};
    if (listing->query->wants_stacks && raw->stack.size && recording_is_about(recording, raw)) {
        TRY(method_map_name(&recording->code, raw->stack, recorded->time_ns, &listing->named));
        event.occurrence.stack = &listing->named.stack;
    }
    if (listing->query->wants_fields) {
        TRY(payload_decode(&recorded->type->schema, raw->payload, &listing->values));
        event.fields = listing->values.cells.items;
        listing->undecoded += listing->values.is_cut_off ||
                              (recorded->type->schema.column_count == 0 && raw->payload.size > 0);
    }
    return listing->query->visit(listing->query->context, &event);
}

struct error *recording_each_event(void *instance, const struct event_query *query,
                                   struct partial *partial)
{
    struct recording *recording = instance;
    CLEANUP(listing_deinit) struct listing listing = {.recording = recording, .query = query};
    listing.is_wanted = ALLOCATED(calloc(recording->types.count + 1, sizeof(bool)));
    bool wants_any = false;
    for (size_t i = 0; i < recording->types.count; i++)
        wants_any |= listing.is_wanted[i] =
            query->wants_type(query->context, &recording->types.items[i]->shown);
    struct error *error = wants_any ? recording_read(recording, list_event, &listing) : NULL;
    recording_add_omissions(recording, &listing.named, partial);
    if (listing.undecoded)
        partial_add(partial, 0, 0,
                    "the recording does not describe all the fields of %" PRIu64 " events",
                    listing.undecoded);
    return error;
}
