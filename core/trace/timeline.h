// A timeline is the state machine that turns a collector's probe readings into finished
// collections, each with its share of the pauses. It touches no process, and reads no clock.
#pragma once

#include "core/api/code.h"
#include "core/api/live.h"

enum {
    MOST_TRIGGER_FRAMES = 48
};

struct trigger_frame {
    uint64_t return_address;
    // The source has a function only if the address does not say which it is.
    struct source_position source;
};

struct observed_collection {
    struct collection_record record;
    bool is_other_pause; // This is no collection: it has only a pause, and perhaps a reason.
    // This is the monotonic time when it began or, in polling, when it was noticed.
    uint64_t time_ns;
    struct cell suspend_us;
    uint64_t thread; // This thread triggered it, or the id is 0 if that is unknown.
    struct trigger_frame frames[MOST_TRIGGER_FRAMES]; // That thread's innermost frame is first.
    size_t frame_count;
};

typedef struct error *collection_visitor(void *context,
                                         const struct observed_collection *collection);

// One pause may hold several blocking collections, while background ones go on.
enum {
    MOST_OPEN = 8
};

struct open_collection {
    struct observed_collection observed;
    uint64_t paused_ns;
    bool saw_whole_pause;
    bool has_record;
    struct cell host; // This is the index of the background collection in whose first pause it ran.
};

typedef VECTOR(struct collection_record) collection_records;

// A timeline's owner sets the first five members. Each collection is reported to `visit` once.
struct timeline {
    // This appends the runtime's own records of finished collections.
    struct error *(*read_records)(void *context, collection_records *records);
    collection_visitor *visit;
    void *context;
    uint64_t first_index; // Collections below this index had begun before the timeline.
    uint64_t next_index;  // This index is above all that were seen.

    uint64_t reported;
    struct open_collection open[MOST_OPEN]; // The oldest is first.
    size_t open_count;

    uint64_t pause_began_ns; // The time is 0 outside a pause, or if its start was not seen.
    uint64_t charged_until_ns;
    bool pause_has_collection;
    struct cell payer; // The pause is being charged to the collection of this index.
    const char *operation;
};

// Each of these four takes the reading of its name. The trigger has the thread and the frames that
// asked for the collection, and the requester is the thread that asked for the pause, or 0.
void timeline_note_suspending(struct timeline *timeline, const struct probe_reading *reading,
                              uint64_t time_ns);
void timeline_note_began(struct timeline *timeline, const struct probe_reading *reading,
                         const struct observed_collection *trigger, uint64_t time_ns);
void timeline_note_ended(struct timeline *timeline, const struct probe_reading *reading);
struct error *timeline_note_resumed(struct timeline *timeline, uint64_t requester, uint64_t time_ns)
    MUST_CHECK;

// Readings will be missed from now on, so the pauses that are under way cannot be timed.
void timeline_lose_sight(struct timeline *timeline);

// This reports a collection that was learnt of without readings.
struct error *timeline_report(struct timeline *timeline,
                              const struct observed_collection *collection) MUST_CHECK;

// Outside a pause every blocking collection is over, and a background one is once it has a record.
struct error *timeline_report_finished(struct timeline *timeline, bool all_are_over) MUST_CHECK;

// This reports the open collections that have their records. No reading may follow.
struct error *timeline_finish(struct timeline *timeline) MUST_CHECK;

// This counts the collections that went by unreported.
uint64_t timeline_missed(const struct timeline *timeline);

// No reading marks the end of a background collection, so its record must be polled for.
static inline bool timeline_awaits_background(const struct timeline *timeline)
{
    return timeline->open_count > 0 && !timeline->pause_has_collection && !timeline->pause_began_ns;
}
