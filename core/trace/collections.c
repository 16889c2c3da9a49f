#include "core/trace/collections.h"

#include "core/stack/unwind.h"
#include "core/target/live.h"

#define POLL_INTERVAL_NS NS_PER_MS
// No probe marks the end of a background collection.
#define BACKGROUND_INTERVAL_NS (5 * NS_PER_MS)
#define EXIT_CHECK_INTERVAL_NS (50 * NS_PER_MS)

// One pause may hold the start of a background collection and two blocking ones.
enum {
    MOST_OPEN = 4
};

struct open_collection {
    struct observed_collection observed;
    uint64_t paused_ns;
    bool saw_whole_pause;
    bool has_record;
};

struct collection_watch {
    struct program *program;
    collection_visitor *visit;
    void *context;
    bool polls;
    enum probe_mechanism mechanism;
    struct collection_probes probes;

    uint64_t first_index; // those up to this had begun before the watch
    uint64_t highest_index;
    VECTOR(uint64_t) recently_reported; // in polling, where a record is seen many times
    uint64_t reported;
    uint64_t next_exit_check_ns;

    struct open_collection open[MOST_OPEN]; // oldest first
    size_t open_count;
    struct thread requester; // its id is 0 unless its stack has yet to be read
    struct observed_collection trigger;
    uint64_t pause_began_ns; // 0 outside a pause, or if its start was not seen
    uint64_t charged_until_ns;
    bool pause_has_collection;
};

static bool is_background(const struct open_collection *open)
{
    return open->observed.record.background.bits;
}

static struct error *read_begun(struct program *program, uint64_t *count)
{
    struct collection collection = {0};
    TRY(program_call(program, "collections", collection, &collection));
    struct meter meter = {0};
    TRY(program_call(program, "collections", meter, &meter));
    *count = max_u64(collection.index.bits, meter.collections.bits);
    return NULL;
}

static struct error *ignore_record(void *context, const struct collection_record *record)
{
    (void)context;
    (void)record;
    return NULL;
}

static struct error *prepare(struct collection_watch *watch)
{
    struct program *program = watch->program;
    // Whatever these load on first use would otherwise be loaded while a thread waits.
    TRY(program_call(program, "collections", finished_collections, ignore_record, NULL));
    TRY(read_begun(program, &watch->first_index));
    if (watch->polls) {
        process_release(program);
        return NULL;
    }
    TRY(program_call(program, "collections", collection_probes, PROBES_TO_TRACE, &watch->probes));
    TRY(tracer_pause(program->tracer));
    TRY(read_begun(program, &watch->first_index));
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
    watch->mechanism = mechanism ? *mechanism : PROBES_SAFE;
    struct error *error = prepare(watch);
    if (error) {
        collection_watch_destroy(watch);
        return error;
    }
    watch->highest_index = watch->first_index;
    *result = watch;
    return NULL;
}

void collection_watch_destroy(struct collection_watch *watch)
{
    if (!watch)
        return;
    process_release(watch->program);
    vector_deinit(&watch->recently_reported);
    free(watch);
}

void collection_watch_suspend(struct collection_watch *watch)
{
    process_release(watch->program);
    watch->pause_began_ns = 0;
    watch->requester.id = 0;
    watch->trigger = (struct observed_collection){0};
    for (size_t i = 0; i < watch->open_count; i++)
        watch->open[i].saw_whole_pause &= watch->open[i].has_record;
}

uint64_t collection_watch_missed(const struct collection_watch *watch)
{
    uint64_t accounted = watch->first_index + watch->reported + watch->open_count;
    return watch->highest_index > accounted ? watch->highest_index - accounted : 0;
}

static struct error *report(struct collection_watch *watch,
                            const struct observed_collection *collection)
{
    watch->reported++;
    watch->highest_index = max_u64(watch->highest_index, collection->record.index);
    return watch->visit(watch->context, collection);
}

typedef VECTOR(struct collection_record) records;

static struct error *keep_record(void *context, const struct collection_record *record)
{
    return vector_push((records *)context, *record);
}

// A failure to read is the process ending, which the caller is about to learn.
static struct error *read_records(struct collection_watch *watch, records *all)
{
    struct program *program = watch->program;
    TRY(error_keep_fatal(
        program->runtime.finished_collections(program->instance, keep_record, all)));
    vector_sort_by_key(all);
    return NULL;
}

static bool was_reported(const struct collection_watch *watch, uint64_t index)
{
    const uint64_t *seen = vector_floor(&watch->recently_reported, index);
    return seen && *seen == index;
}

static struct error *poll_records(struct collection_watch *watch)
{
    AUTO_VECTOR records all = {0};
    TRY(read_records(watch, &all));
    vector_each (record, &all) {
        if (record->index > watch->first_index && !was_reported(watch, record->index))
            TRY(report(watch, &(struct observed_collection){.record = *record,
                                                            .time_ns = monotonic_ns()}));
    }
    // During a collection the plugin may withhold records, which must not come back as new.
    vector_each (record, &all) {
        if (!was_reported(watch, record->index))
            TRY(vector_push(&watch->recently_reported, record->index));
        vector_sort_by_key(&watch->recently_reported);
    }
    return NULL;
}

static void complete_from(struct open_collection *open, const struct collection_record *finished)
{
    struct collection_record *record = &open->observed.record;
    record->compacting = finished->compacting;
    record->memory_load = finished->memory_load;
    record->pause_us = open->saw_whole_pause ? cell_integer((int64_t)(open->paused_ns / NS_PER_US))
                                             : finished->pause_us;
    memcpy(record->before, finished->before, sizeof(record->before));
    memcpy(record->after, finished->after, sizeof(record->after));
    open->has_record = true;
}

static struct error *complete_open(struct collection_watch *watch)
{
    AUTO_VECTOR records all = {0};
    if (watch->open_count > 0)
        TRY(read_records(watch, &all));
    for (size_t i = 0; i < watch->open_count; i++) {
        const struct collection_record *record =
            vector_floor(&all, watch->open[i].observed.record.index);
        if (record && record->index == watch->open[i].observed.record.index)
            complete_from(&watch->open[i], record);
    }
    return NULL;
}

struct error *collection_watch_finish(struct collection_watch *watch)
{
    collection_watch_suspend(watch);
    TRY(complete_open(watch));
    for (size_t i = 0; i < watch->open_count; i++) {
        if (watch->open[i].has_record)
            TRY(watch->visit(watch->context, &watch->open[i].observed));
    }
    return NULL;
}

// Outside a pause every blocking collection is over; a background one is once it has its record.
static struct error *report_finished(struct collection_watch *watch, bool all_are_over)
{
    TRY(complete_open(watch));
    for (size_t i = 0; i < watch->open_count;) {
        struct open_collection open = watch->open[i];
        if (!open.has_record && is_background(&open) && !all_are_over) {
            i++;
            continue;
        }
        if (!open.has_record && open.saw_whole_pause)
            open.observed.record.pause_us = cell_integer((int64_t)(open.paused_ns / NS_PER_US));
        memmove(&watch->open[i], &watch->open[i + 1], (--watch->open_count - i) * sizeof(open));
        TRY(report(watch, &open.observed));
    }
    return NULL;
}

static struct error *keep_frame(void *context, const struct physical_frame *frame)
{
    struct observed_collection *trigger = context;
    trigger->frames[trigger->frame_count++] = frame->address + !frame->is_return_address;
    return trigger->frame_count == MOST_TRIGGER_FRAMES ? error_stop() : NULL;
}

static struct error *note_trigger(struct collection_watch *watch, const struct thread *thread)
{
    struct partial outer_frames = {0};
    watch->trigger.thread = thread->id;
    watch->trigger.frame_count = 0;
    return error_ignore(unwind(watch->program, thread, keep_frame, &watch->trigger, &outer_frames),
                        ERROR_STOP);
}

// The requester cannot return before the pause ends, which takes another hit. So its stack is read
// while the collector works, and costs the process nothing.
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

// A pause is charged to the collection that began last in it, or else to the background one.
static void charge_pause(struct collection_watch *watch, uint64_t until_ns)
{
    if (watch->pause_began_ns && watch->open_count > 0)
        watch->open[watch->open_count - 1].paused_ns += until_ns - watch->charged_until_ns;
    watch->charged_until_ns = until_ns;
}

static void note_began(struct collection_watch *watch, const struct collection_record *began,
                       uint64_t time_ns)
{
    if (began->index <= watch->highest_index || watch->open_count == MOST_OPEN)
        return;
    watch->highest_index = began->index;
    struct open_collection open = {.observed = watch->trigger,
                                   .saw_whole_pause = watch->pause_began_ns != 0};
    open.observed.record = *began;
    open.observed.time_ns = time_ns;
    if (watch->pause_has_collection) {
        charge_pause(watch, time_ns);
        open.observed.suspend_us = cell_integer(0);
    } else if (watch->pause_began_ns) {
        open.observed.time_ns = watch->pause_began_ns;
        open.observed.suspend_us =
            cell_integer((int64_t)((time_ns - watch->pause_began_ns) / NS_PER_US));
    }
    watch->pause_has_collection = true;
    watch->open[watch->open_count++] = open;
}

// Whatever can wait is done after the thread has been let go.
static struct error *handle_hit(struct collection_watch *watch, const struct trace_event *event)
{
    struct program *program = watch->program;
    struct probe_reading reading = {0};
    TRY(program->runtime.read_probe(program->instance, &watch->probes.probes[event->slot],
                                    &reading));
    if (reading.on_triggering_thread)
        TRY(note_trigger(watch, &event->thread));
    uint64_t resumed_ns = monotonic_ns();
    tracer_resume(program->tracer);

    if (reading.kind == READING_REQUESTED) {
        watch->requester = event->thread;
    } else if (reading.kind == READING_SUSPENDING) {
        watch->pause_began_ns = watch->charged_until_ns = event->time_ns;
        watch->pause_has_collection = false;
    } else if (reading.kind == READING_BEGAN) {
        TRY(note_requester(watch));
        note_began(watch, &reading.began, event->time_ns);
    } else if (reading.kind == READING_RESUMED) {
        charge_pause(watch, resumed_ns);
        watch->pause_began_ns = 0;
        // A pause for another purpose may come between a request and its collection.
        if (watch->pause_has_collection)
            watch->trigger.thread = watch->trigger.frame_count = 0;
        watch->pause_has_collection = false;
        return report_finished(watch, false);
    }
    return NULL;
}

static struct error *step_with_probes(struct collection_watch *watch, uint64_t deadline_ns,
                                      bool *ended)
{
    struct program *program = watch->program;
    if (!tracer_is_tracing(program->tracer))
        TRY(process_run_with_probes(program, watch->probes.probes, watch->probes.count,
                                    watch->mechanism));
    bool awaits_background =
        watch->open_count > 0 && !watch->pause_has_collection && !watch->pause_began_ns;
    if (awaits_background)
        deadline_ns = min_u64(deadline_ns, monotonic_ns() + BACKGROUND_INTERVAL_NS);
    struct trace_event event;
    TRY(tracer_wait(program->tracer, deadline_ns, &event));
    if (event.kind == TRACE_HIT)
        return handle_hit(watch, &event);
    *ended = event.kind != TRACE_NOTHING;
    return *ended || awaits_background ? report_finished(watch, *ended) : NULL;
}

struct error *collection_watch_step(struct collection_watch *watch, uint64_t deadline_ns,
                                    bool *ended)
{
    *ended = false;
    int status;
    if (!watch->polls) {
        struct error *error = step_with_probes(watch, deadline_ns, ended);
        if (error && error->code != ERROR_STOP && tracer_has_ended(watch->program->tracer, &status))
            *ended = failed(TAKE(error));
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
