#include "core/trace/collections.h"

#include "core/stack/unwind.h"
#include "core/target/linux/live.h"

#define POLL_INTERVAL_NS NS_PER_MS
// No probe marks the end of a background collection.
#define BACKGROUND_INTERVAL_NS (5 * NS_PER_MS)
#define EXIT_CHECK_INTERVAL_NS (50 * NS_PER_MS)

// One pause may hold several blocking collections, while background ones go on.
enum {
    MOST_OPEN = 8
};

struct open_collection {
    struct observed_collection observed;
    uint64_t paused_ns;
    bool saw_whole_pause;
    bool has_record;
    struct cell host; // The index of the background collection in whose first pause it ran.
};

struct collection_watch {
    struct program *program;
    collection_visitor *visit;
    void *context;
    size_t deaf_threads;
    bool polls;
    enum probe_mechanism mechanism;
    struct collection_probes probes;

    uint64_t first_index;    // those below this had begun before the watch
    uint64_t next_index;     // above all that were seen
    VECTOR(uint64_t) polled; // in order; a record is seen many times
    uint64_t reported;
    uint64_t next_exit_check_ns;

    struct open_collection open[MOST_OPEN]; // oldest first
    size_t open_count;
    struct thread requester; // its id is 0 unless its stack has yet to be read
    struct observed_collection trigger;
    uint64_t pause_began_ns; // 0 outside a pause, or if its start was not seen
    uint64_t charged_until_ns;
    bool pause_has_collection;
    struct cell payer; // the index of the collection to which the pause is being charged
    const char *operation;
};

static bool is_background(const struct open_collection *open)
{
    return open->observed.record.background.bits;
}

static struct error *read_next_index(struct program *program, uint64_t *index)
{
    struct collection collection = {0};
    TRY(program_call(program, "collections", collection, &collection));
    struct meter meter = {0};
    TRY(program_call(program, "collections", meter, &meter));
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

static struct error *prepare(struct collection_watch *watch)
{
    struct program *program = watch->program;
    // Whatever these load on first use would otherwise be loaded while a thread waits.
    struct error *error =
        program_call(program, "collections", finished_collections, ignore_record, NULL);
    TRY(watch->polls ? error : error_keep_fatal(error));
    TRY(read_next_index(program, &watch->first_index));
    if (watch->polls) {
        process_release(program);
        return NULL;
    }
    TRY(program_call(program, "collections", collection_probes, PROBES_TO_TRACE, &watch->probes));
    TRY(tracer_pause(program->tracer));
    TRY(read_next_index(program, &watch->first_index));
    if (watch->mechanism == PROBES_SAFE)
        watch->deaf_threads = tracer_count_deaf_threads(program->tracer);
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
    watch->next_index = watch->first_index;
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

// NULL if there is none.
static struct open_collection *find_open(struct collection_watch *watch, struct cell index)
{
    for (size_t i = 0; index.kind != CELL_UNKNOWN && i < watch->open_count; i++) {
        if (watch->open[i].observed.record.index == index.bits)
            return &watch->open[i];
    }
    return NULL;
}

void collection_watch_suspend(struct collection_watch *watch)
{
    process_release(watch->program);
    struct open_collection *payer = find_open(watch, watch->payer);
    if (payer && watch->pause_began_ns)
        payer->saw_whole_pause = false;
    watch->pause_has_collection = false;
    watch->pause_began_ns = 0;
    watch->requester.id = 0;
    watch->trigger = (struct observed_collection){0};
    for (size_t i = 0; i < watch->open_count; i++)
        watch->open[i].saw_whole_pause &= watch->open[i].has_record;
}

size_t collection_watch_deaf_threads(const struct collection_watch *watch)
{
    return watch->deaf_threads;
}

uint64_t collection_watch_missed(const struct collection_watch *watch)
{
    uint64_t accounted = watch->first_index + watch->reported + watch->open_count;
    return watch->next_index > accounted ? watch->next_index - accounted : 0;
}

static struct error *report(struct collection_watch *watch,
                            const struct observed_collection *collection)
{
    watch->reported++;
    watch->next_index = max_u64(watch->next_index, collection->record.index + 1);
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
    AUTO_VECTOR records all = {0};
    TRY(read_records(watch, &all));
    vector_each (record, &all) {
        if (record->index < watch->first_index || was_polled(watch, record->index))
            continue;
        TRY(note_polled(watch, record->index));
        TRY(report(watch,
                   &(struct observed_collection){.record = *record, .time_ns = monotonic_ns()}));
    }
    return NULL;
}

static void complete_from(struct open_collection *open, const struct collection_record *finished)
{
    struct collection_record *record = &open->observed.record;
    record->background = finished->background;
    record->compacting = finished->compacting;
    record->memory_load = finished->memory_load;
    record->pause_us = finished->pause_us;
    record->kind = finished->kind;
    if (record->reason.kind == CELL_UNKNOWN) {
        record->reason = finished->reason;
        record->explanation = finished->explanation;
    }
    record->total_before = finished->total_before;
    record->total_after = finished->total_after;
    memcpy(record->before, finished->before, sizeof(record->before));
    memcpy(record->after, finished->after, sizeof(record->after));
    open->has_record = true;
}

static struct error *complete_open(struct collection_watch *watch)
{
    AUTO_VECTOR records all = {0};
    if (watch->open_count > 0)
        TRY(read_records(watch, &all));
    vector_each (record, &all) {
        struct open_collection *open = find_open(watch, cell_unsigned(record->index));
        if (open && !open->has_record)
            complete_from(open, record);
    }
    return NULL;
}

static struct cell microseconds(uint64_t nanoseconds)
{
    return cell_integer((int64_t)(nanoseconds / NS_PER_US));
}

// coredig stamps a request when it gets to see it, which a busy machine delays, and the runtime
// stops its clock before threads resume. So each figure can only fall short, and the larger holds.
static const struct observed_collection *with_own_timing(struct open_collection *open)
{
    struct observed_collection *observed = &open->observed;
    struct cell *recorded = &observed->record.pause_us;
    struct cell own = microseconds(open->paused_ns);
    if (open->saw_whole_pause &&
        (recorded->kind == CELL_UNKNOWN || own.integer > recorded->integer))
        *recorded = own;
    return observed;
}

// After the young collection that it begins with, a background collection needs the rest of that
// pause for itself. No probe marks the change, but the young one's record does.
static void return_time_to_host(struct collection_watch *watch, struct open_collection *guest)
{
    struct open_collection *host = find_open(watch, guest->host);
    struct cell recorded = guest->observed.record.pause_us;
    if (!host || !guest->has_record || recorded.kind == CELL_UNKNOWN)
        return;
    uint64_t own_ns = min_u64(guest->paused_ns, recorded.bits * NS_PER_US);
    host->paused_ns += guest->paused_ns - own_ns;
    guest->paused_ns = own_ns;
}

struct error *collection_watch_finish(struct collection_watch *watch)
{
    // No hit tells of a collection that a deaf thread ran after the last one that was seen.
    uint64_t next_index = 0;
    if (watch->deaf_threads > 0)
        TRY(error_keep_fatal(read_next_index(watch->program, &next_index)));
    watch->next_index = max_u64(watch->next_index, next_index);
    collection_watch_suspend(watch);
    TRY(complete_open(watch));
    for (size_t i = 0; i < watch->open_count; i++) {
        if (watch->open[i].has_record)
            TRY(watch->visit(watch->context, with_own_timing(&watch->open[i])));
    }
    return NULL;
}

// Outside a pause every blocking collection is over; a background one is once it has its record.
static struct error *report_finished(struct collection_watch *watch, bool all_are_over)
{
    TRY(complete_open(watch));
    for (size_t i = 0; i < watch->open_count; i++)
        return_time_to_host(watch, &watch->open[i]);
    for (size_t i = 0; i < watch->open_count;) {
        struct open_collection open = watch->open[i];
        if (!open.has_record && is_background(&open) && !all_are_over) {
            i++;
            continue;
        }
        memmove(&watch->open[i], &watch->open[i + 1], (--watch->open_count - i) * sizeof(open));
        TRY(report(watch, with_own_timing(&open)));
    }
    return NULL;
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
    if (program_offers(program, frame_sources) && !runtime.addresses_tell_sources &&
        !modules_at(program->modules, frame->address))
        TRY(error_keep_fatal(program->runtime.frame_sources(program->instance, frame, &chain)));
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
    return error_ignore(unwind(watch->program, thread, keep_frame, watch, &outer_frames),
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

static void charge_pause(struct collection_watch *watch, uint64_t until_ns)
{
    struct open_collection *payer = find_open(watch, watch->payer);
    if (watch->pause_began_ns && payer)
        payer->paused_ns += until_ns - watch->charged_until_ns;
    watch->charged_until_ns = until_ns;
}

// Until a collection begins in it, a pause is the background collection's.
static void note_suspending(struct collection_watch *watch, const struct probe_reading *reading,
                            uint64_t time_ns)
{
    watch->pause_began_ns = watch->charged_until_ns = time_ns;
    watch->pause_has_collection = false;
    watch->operation = reading->operation;
    watch->payer = reading->owner;
    if (reading->operation)
        watch->requester = reading->requester;
    else if (watch->open_count > 0)
        watch->payer = cell_unsigned(watch->open[watch->open_count - 1].observed.record.index);
}

static void begin_in_pause(struct collection_watch *watch, struct open_collection *open,
                           uint64_t time_ns)
{
    open->saw_whole_pause = watch->pause_began_ns != 0;
    if (watch->pause_has_collection) {
        charge_pause(watch, time_ns);
        open->observed.suspend_us = cell_integer(0);
        const struct open_collection *earlier = find_open(watch, watch->payer);
        open->host = cell_if(earlier && is_background(earlier), watch->payer);
    } else if (watch->pause_began_ns) {
        open->observed.time_ns = watch->pause_began_ns;
        open->observed.suspend_us = microseconds(time_ns - watch->pause_began_ns);
    }
    watch->pause_has_collection = true;
    watch->payer = cell_unsigned(open->observed.record.index);
}

static struct error *note_began(struct collection_watch *watch, const struct probe_reading *reading,
                                uint64_t time_ns)
{
    struct open_collection open = {.saw_whole_pause = true};
    if (!reading->begins_outside_pause) {
        TRY(note_requester(watch));
        open.observed = watch->trigger;
    }
    uint64_t index = reading->record.index;
    bool is_repeat = index + 1 == watch->next_index || find_open(watch, cell_unsigned(index));
    if (index < watch->first_index || is_repeat || watch->open_count == MOST_OPEN)
        return NULL;
    watch->next_index = max_u64(watch->next_index, index + 1);
    open.observed.record = reading->record;
    open.observed.time_ns = time_ns;
    if (!reading->begins_outside_pause)
        begin_in_pause(watch, &open, time_ns);
    watch->open[watch->open_count++] = open;
    return NULL;
}

static struct error *note_resumed(struct collection_watch *watch, uint64_t time_ns)
{
    struct observed_collection other = {
        .record = {.reason = cell_text(watch->operation),
                   .pause_us = microseconds(time_ns - watch->pause_began_ns)},
        .is_other_pause = watch->pause_began_ns && watch->payer.kind == CELL_UNKNOWN,
        .time_ns = watch->pause_began_ns,
        .thread = watch->operation ? watch->requester.id : 0,
    };
    charge_pause(watch, time_ns);
    watch->pause_began_ns = 0;
    // A pause for another purpose may come between a request and its collection.
    if (watch->pause_has_collection)
        watch->trigger.thread = watch->trigger.frame_count = 0;
    watch->pause_has_collection = false;
    TRY(report_finished(watch, false));
    return other.is_other_pause ? watch->visit(watch->context, &other) : NULL;
}

// This cannot wait for the collection to begin: the write that ends the pause may free the
// requester before it is reported, since a processor traps only after a write.
static struct error *note_requested(struct collection_watch *watch, const struct thread *thread)
{
    watch->requester = *thread;
    return note_requester(watch);
}

// Whatever can wait is done after the thread has been let go.
static struct error *handle_hit(struct collection_watch *watch, const struct trace_event *event)
{
    struct program *program = watch->program;
    struct probe_reading reading = {0};
    TRY(program->runtime.read_probe(program->instance, &watch->probes.probes[event->slot],
                                    &event->thread, &reading));
    if (reading.on_triggering_thread)
        TRY(note_trigger(watch, &event->thread));
    uint64_t resumed_ns = monotonic_ns();
    tracer_resume(program->tracer);

    struct open_collection *ended = find_open(watch, cell_unsigned(reading.record.index));
    if (reading.kind == READING_REQUESTED)
        return note_requested(watch, &event->thread);
    if (reading.kind == READING_SUSPENDING)
        note_suspending(watch, &reading, event->time_ns);
    else if (reading.kind == READING_BEGAN)
        return note_began(watch, &reading, event->time_ns);
    else if (reading.kind == READING_RESUMED)
        return note_resumed(watch, resumed_ns);
    else if (reading.kind == READING_ENDED && ended)
        complete_from(ended, &reading.record);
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
