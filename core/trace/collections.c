#include "core/trace/collections.h"

#include "core/target/linux/live.h"

#define POLL_INTERVAL_NS NS_PER_MS
// No probe marks the end of a background collection.
#define BACKGROUND_INTERVAL_NS (5 * NS_PER_MS)
#define EXIT_CHECK_INTERVAL_NS (50 * NS_PER_MS)

struct collection_watch {
    struct program *program;
    collection_visitor *visit;
    void *context;
    struct timeline timeline;

    bool polls;
    VECTOR(uint64_t) polled; // These indices are in order, since a record is seen many times.
    uint64_t next_exit_check_ns;

    enum probe_mechanism mechanism;
    struct collection_probes probes;
    size_t masked_threads;
    struct thread requester; // Its id is 0 unless its stack has yet to be read.
    struct observed_collection trigger;
};

static struct error *read_next_index(struct program *program, uint64_t *index)
{
    struct collection collection = {0};
    TRY(program_call(program, "collections", collector.collection, &collection));
    struct meter meter = {0};
    TRY(program_call(program, "collections", live.meter, &meter));
    *index = meter.counts_from_zero ? meter.collections.bits
                                    : max_u64(collection.index.bits, meter.collections.bits) + 1;
    return NULL;
}

static struct error *ignore_record(void *context, const struct collection_record *record)
{
    (void)context;
    (void)record;
    return NULL;
}

static struct error *keep_record(void *context, const struct collection_record *record)
{
    return vector_push((collection_records *)context, *record);
}

// A failure to read is the process ending, which the caller is about to learn.
static struct error *read_records(void *context, collection_records *all)
{
    const struct collection_watch *watch = context;
    struct program *program = watch->program;
    TRY(error_keep_fatal(
        program_call(program, "collections", live.finished_collections, keep_record, all)));
    vector_sort_by_key(all);
    return NULL;
}

static struct error *pass_on(void *context, const struct observed_collection *collection)
{
    const struct collection_watch *watch = context;
    return watch->visit(watch->context, collection);
}

static struct error *prepare(struct collection_watch *watch)
{
    struct program *program = watch->program;
    // Whatever these load on first use would otherwise be loaded while a thread waits.
    struct error *error =
        program_call(program, "collections", live.finished_collections, ignore_record, NULL);
    TRY(watch->polls ? error : error_keep_fatal(error));
    TRY(read_next_index(program, &watch->timeline.first_index));
    if (watch->polls) {
        process_release(program);
        return NULL;
    }
    TRY(program_call(program, "collections", live.collection_probes, PROBES_TO_TRACE,
                     &watch->probes));
    TRY(tracer_pause(program->tracer));
    TRY(read_next_index(program, &watch->timeline.first_index));
    if (watch->mechanism == PROBES_SAFE)
        watch->masked_threads = tracer_count_masked_threads(program->tracer);
    return process_run_with_probes(program, watch->probes.probes, watch->probes.count,
                                   watch->mechanism);
}

struct error *collection_watch_create(struct program *program,
                                      const enum probe_mechanism *mechanism,
                                      collection_visitor *visit, void *context,
                                      struct collection_watch **result)
{
    struct collection_watch *watch = ALLOCATED(calloc(1, sizeof(*watch)));
    *watch = (struct collection_watch){
        .program = program, .visit = visit, .context = context, .polls = !mechanism};
    watch->timeline =
        (struct timeline){.read_records = read_records, .visit = pass_on, .context = watch};
    watch->mechanism = mechanism ? *mechanism : PROBES_SAFE;
    struct error *error = prepare(watch);
    if (error) {
        collection_watch_destroy(watch);
        return error;
    }
    watch->timeline.next_index = watch->timeline.first_index;
    *result = watch;
    return NULL;
}

void collection_watch_destroy(struct collection_watch *watch)
{
    if (!watch)
        return;
    process_release(watch->program);
    vector_deinit(&watch->polled);
    free(watch);
}

void collection_watch_suspend(struct collection_watch *watch)
{
    process_release(watch->program);
    timeline_lose_sight(&watch->timeline);
    watch->requester.id = 0;
    watch->trigger = (struct observed_collection){0};
}

size_t collection_watch_masked_threads(const struct collection_watch *watch)
{
    return watch->masked_threads;
}

uint64_t collection_watch_missed(const struct collection_watch *watch)
{
    return timeline_missed(&watch->timeline);
}

static bool was_polled(const struct collection_watch *watch, uint64_t index)
{
    const uint64_t *seen = vector_floor(&watch->polled, index);
    return seen && *seen == index;
}

// Only a background collection finishes out of turn, so an index belongs at or near the end.
static struct error *note_polled(struct collection_watch *watch, uint64_t index)
{
    TRY(vector_push(&watch->polled, index));
    uint64_t *place = vector_last(&watch->polled);
    for (; place > watch->polled.items && place[-1] > index; place--)
        *place = place[-1];
    *place = index;
    return NULL;
}

// During a collection the plugin may withhold records, which must not come back as new.
static struct error *poll_records(struct collection_watch *watch)
{
    AUTO_VECTOR collection_records all = {0};
    TRY(read_records(watch, &all));
    vector_each (record, &all) {
        if (record->index < watch->timeline.first_index || was_polled(watch, record->index))
            continue;
        TRY(note_polled(watch, record->index));
        TRY(timeline_report(&watch->timeline, &(struct observed_collection){
                                                  .record = *record, .time_ns = monotonic_ns()}));
    }
    return NULL;
}

struct error *collection_watch_finish(struct collection_watch *watch)
{
    // No hit tells of a collection that a masked thread ran after the last one that was seen, nor
    // of those of a thread whose slots another tracer has left off. Its last may have just begun.
    uint64_t next_index = 0;
    if (watch->masked_threads > 0 ||
        (!watch->polls && watch->program->target->arch->probe_stepping))
        TRY(error_keep_fatal(read_next_index(watch->program, &next_index)));
    next_index -= watch->masked_threads == 0 && next_index > 0;
    watch->timeline.next_index = max_u64(watch->timeline.next_index, next_index);
    collection_watch_suspend(watch);
    return timeline_finish(&watch->timeline);
}

static struct error *keep_frame(void *context, const struct physical_frame *frame)
{
    struct collection_watch *watch = context;
    struct program *program = watch->program;
    struct observed_collection *trigger = &watch->trigger;
    struct source_chain chain = {0};
    struct runtime_description runtime;
    program_describe(program, &runtime);
    // The thread is waiting, so whatever can be looked up later is left until then.
    if (program_offers(program, code.frame_sources) && !runtime.addresses_tell_sources &&
        !modules_at(program->modules, frame->address))
        TRY(error_keep_fatal(
            program->runtime.code.frame_sources(program->instance, frame, &chain)));
    for (size_t i = 0; i < max_u64(chain.count, 1); i++) {
        trigger->frames[trigger->frame_count++] =
            (struct trigger_frame){frame->address + !frame->is_return_address, chain.positions[i]};
        if (trigger->frame_count == MOST_TRIGGER_FRAMES)
            return error_stop();
    }
    return NULL;
}

static struct error *note_trigger(struct collection_watch *watch, const struct thread *thread)
{
    struct partial outer_frames = {0};
    watch->trigger.thread = thread->id;
    watch->trigger.frame_count = 0;
    return error_ignore(stack_unwind(watch->program, thread, keep_frame, watch, &outer_frames),
                        ERROR_STOP);
}

// The requester cannot return until another hit has been dealt with, so its stack is read while the
// process runs.
static struct error *note_requester(struct collection_watch *watch)
{
    if (!watch->requester.id)
        return NULL;
    live_target_set_steady(watch->program->target, true);
    struct error *error = note_trigger(watch, &watch->requester);
    live_target_set_steady(watch->program->target, false);
    watch->requester.id = 0;
    return error;
}

// This cannot wait for the collection to begin: the write that ends the pause may free the
// requester before it is reported, since a processor traps only after a write.
static struct error *note_requested(struct collection_watch *watch, const struct thread *thread)
{
    watch->requester = *thread;
    return note_requester(watch);
}

static struct error *note_reading(struct collection_watch *watch,
                                  const struct probe_reading *reading,
                                  const struct trace_event *event, uint64_t resumed_ns)
{
    struct timeline *timeline = &watch->timeline;
    switch (reading->kind) {
    case READING_REQUESTED:
        return note_requested(watch, &event->thread);
    case READING_SUSPENDING:
        if (reading->operation)
            watch->requester = reading->requester;
        timeline_note_suspending(timeline, reading, event->time_ns);
        return NULL;
    case READING_BEGAN:
        if (!reading->begins_outside_pause)
            TRY(note_requester(watch));
        timeline_note_began(timeline, reading, &watch->trigger, event->time_ns);
        return NULL;
    case READING_RESUMED:
        // A pause for another purpose may come between a request and its collection.
        if (timeline->pause_has_collection)
            watch->trigger.thread = watch->trigger.frame_count = 0;
        return timeline_note_resumed(timeline, watch->requester.id, resumed_ns);
    case READING_ENDED:
        timeline_note_ended(timeline, reading);
        return NULL;
    default:
        return NULL;
    }
}

// Whatever can wait is done after the thread has been let go.
static struct error *handle_hit(struct collection_watch *watch, const struct trace_event *event)
{
    struct program *program = watch->program;
    struct probe_reading reading = {0};
    TRY(program->runtime.live.read_probe(program->instance, &watch->probes.probes[event->slot],
                                         &event->thread, &reading));
    if (reading.on_triggering_thread)
        TRY(note_trigger(watch, &event->thread));
    uint64_t resumed_ns = monotonic_ns();
    tracer_resume(program->tracer);

    return note_reading(watch, &reading, event, resumed_ns);
}

static struct error *step_with_probes(struct collection_watch *watch, uint64_t deadline_ns,
                                      bool *ended)
{
    struct program *program = watch->program;
    if (!tracer_is_tracing(program->tracer))
        TRY(process_run_with_probes(program, watch->probes.probes, watch->probes.count,
                                    watch->mechanism));
    bool awaits_background = timeline_awaits_background(&watch->timeline);
    if (awaits_background)
        deadline_ns = min_u64(deadline_ns, monotonic_ns() + BACKGROUND_INTERVAL_NS);
    struct trace_event event;
    TRY(tracer_wait(program->tracer, deadline_ns, &event));
    if (event.kind == TRACE_HIT)
        return handle_hit(watch, &event);
    *ended = event.kind != TRACE_NOTHING;
    return *ended || awaits_background ? timeline_report_finished(&watch->timeline, *ended) : NULL;
}

struct error *collection_watch_step(struct collection_watch *watch, uint64_t deadline_ns,
                                    bool *ended)
{
    *ended = false;
    int status;
    if (!watch->polls) {
        struct error *error = step_with_probes(watch, deadline_ns, ended);
        if (error && error->code != ERROR_STOP && tracer_has_ended(watch->program->tracer, &status))
            *ended = error_consume(TAKE(error));
        return error;
    }
    uint64_t now = monotonic_ns();
    if (now < deadline_ns)
        usleep((useconds_t)(min_u64(deadline_ns - now, POLL_INTERVAL_NS) / NS_PER_US));
    if (now >= watch->next_exit_check_ns) {
        watch->next_exit_check_ns = now + EXIT_CHECK_INTERVAL_NS;
        *ended = tracer_has_ended(watch->program->tracer, &status);
    }
    return *ended ? NULL : poll_records(watch);
}
