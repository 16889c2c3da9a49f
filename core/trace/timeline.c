#include "core/trace/timeline.h"

#include "core/base/clock.h"

static bool is_background(const struct open_collection *open)
{
    return open->observed.record.background.bits;
}

// The result is NULL if no open collection has the index.
static struct open_collection *find_open(struct timeline *timeline, struct cell index)
{
    for (size_t i = 0; index.kind != CELL_UNKNOWN && i < timeline->open_count; i++) {
        if (timeline->open[i].observed.record.index == index.bits)
            return &timeline->open[i];
    }
    return NULL;
}

struct error *timeline_report(struct timeline *timeline,
                              const struct observed_collection *collection)
{
    timeline->reported++;
    timeline->next_index = max_u64(timeline->next_index, collection->record.index + 1);
    return timeline->visit(timeline->context, collection);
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

static struct error *complete_open(struct timeline *timeline)
{
    AUTO_VECTOR collection_records all = {0};
    if (timeline->open_count > 0)
        TRY(timeline->read_records(timeline->context, &all));
    vector_each (record, &all) {
        struct open_collection *open = find_open(timeline, cell_unsigned(record->index));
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
static void return_time_to_host(struct timeline *timeline, struct open_collection *guest)
{
    struct open_collection *host = find_open(timeline, guest->host);
    struct cell recorded = guest->observed.record.pause_us;
    if (!host || !guest->has_record || recorded.kind == CELL_UNKNOWN)
        return;
    uint64_t own_ns = min_u64(guest->paused_ns, recorded.bits * NS_PER_US);
    host->paused_ns += guest->paused_ns - own_ns;
    guest->paused_ns = own_ns;
}

struct error *timeline_report_finished(struct timeline *timeline, bool all_are_over)
{
    TRY(complete_open(timeline));
    for (size_t i = 0; i < timeline->open_count; i++)
        return_time_to_host(timeline, &timeline->open[i]);
    for (size_t i = 0; i < timeline->open_count;) {
        struct open_collection open = timeline->open[i];
        if (!open.has_record && is_background(&open) && !all_are_over) {
            i++;
            continue;
        }
        memmove(&timeline->open[i], &timeline->open[i + 1],
                (--timeline->open_count - i) * sizeof(open));
        TRY(timeline_report(timeline, with_own_timing(&open)));
    }
    return NULL;
}

static void charge_pause(struct timeline *timeline, uint64_t until_ns)
{
    struct open_collection *payer = find_open(timeline, timeline->payer);
    if (timeline->pause_began_ns && payer)
        payer->paused_ns += until_ns - timeline->charged_until_ns;
    timeline->charged_until_ns = until_ns;
}

// Until a collection begins in it, a pause is the background collection's.
void timeline_note_suspending(struct timeline *timeline, const struct probe_reading *reading,
                              uint64_t time_ns)
{
    timeline->pause_began_ns = timeline->charged_until_ns = time_ns;
    timeline->pause_has_collection = false;
    timeline->operation = reading->operation;
    timeline->payer = reading->owner;
    if (!reading->operation && timeline->open_count > 0)
        timeline->payer =
            cell_unsigned(timeline->open[timeline->open_count - 1].observed.record.index);
}

static void begin_in_pause(struct timeline *timeline, struct open_collection *open,
                           uint64_t time_ns)
{
    open->saw_whole_pause = timeline->pause_began_ns != 0;
    if (timeline->pause_has_collection) {
        charge_pause(timeline, time_ns);
        open->observed.suspend_us = cell_integer(0);
        const struct open_collection *earlier = find_open(timeline, timeline->payer);
        open->host = cell_if(earlier && is_background(earlier), timeline->payer);
    } else if (timeline->pause_began_ns) {
        open->observed.time_ns = timeline->pause_began_ns;
        open->observed.suspend_us = microseconds(time_ns - timeline->pause_began_ns);
    }
    timeline->pause_has_collection = true;
    timeline->payer = cell_unsigned(open->observed.record.index);
}

void timeline_note_began(struct timeline *timeline, const struct probe_reading *reading,
                         const struct observed_collection *trigger, uint64_t time_ns)
{
    struct open_collection open = {.saw_whole_pause = true};
    if (!reading->begins_outside_pause)
        open.observed = *trigger;
    uint64_t index = reading->record.index;
    bool is_repeat = index + 1 == timeline->next_index || find_open(timeline, cell_unsigned(index));
    if (index < timeline->first_index || is_repeat || timeline->open_count == MOST_OPEN)
        return;
    timeline->next_index = max_u64(timeline->next_index, index + 1);
    open.observed.record = reading->record;
    open.observed.time_ns = time_ns;
    if (!reading->begins_outside_pause)
        begin_in_pause(timeline, &open, time_ns);
    timeline->open[timeline->open_count++] = open;
}

struct error *timeline_note_resumed(struct timeline *timeline, uint64_t requester, uint64_t time_ns)
{
    struct observed_collection other = {
        .record = {.reason = cell_text(timeline->operation),
                   .pause_us = microseconds(time_ns - timeline->pause_began_ns)},
        .is_other_pause = timeline->pause_began_ns && timeline->payer.kind == CELL_UNKNOWN,
        .time_ns = timeline->pause_began_ns,
        .thread = timeline->operation ? requester : 0,
    };
    charge_pause(timeline, time_ns);
    timeline->pause_began_ns = 0;
    timeline->pause_has_collection = false;
    TRY(timeline_report_finished(timeline, false));
    return other.is_other_pause ? timeline->visit(timeline->context, &other) : NULL;
}

void timeline_note_ended(struct timeline *timeline, const struct probe_reading *reading)
{
    struct open_collection *open = find_open(timeline, cell_unsigned(reading->record.index));
    if (open)
        complete_from(open, &reading->record);
}

void timeline_lose_sight(struct timeline *timeline)
{
    struct open_collection *payer = find_open(timeline, timeline->payer);
    if (payer && timeline->pause_began_ns)
        payer->saw_whole_pause = false;
    timeline->pause_has_collection = false;
    timeline->pause_began_ns = 0;
    for (size_t i = 0; i < timeline->open_count; i++)
        timeline->open[i].saw_whole_pause &= timeline->open[i].has_record;
}

struct error *timeline_finish(struct timeline *timeline)
{
    TRY(complete_open(timeline));
    for (size_t i = 0; i < timeline->open_count; i++) {
        if (timeline->open[i].has_record)
            TRY(timeline->visit(timeline->context, with_own_timing(&timeline->open[i])));
    }
    return NULL;
}

uint64_t timeline_missed(const struct timeline *timeline)
{
    uint64_t accounted = timeline->first_index + timeline->reported + timeline->open_count;
    return timeline->next_index > accounted ? timeline->next_index - accounted : 0;
}
