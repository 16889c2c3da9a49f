// The sample's outermost frame is the joint. It is looked for in the heap, and its callers there
// are believed once that method has been seen with the same ones a few times, and not lately with
// others. If it has returned since, the callers that it has had every time will do.

#include "runtimes/hotspot/virtual/resumed.h"

#include "runtimes/hotspot/virtual/threads.h"

#define SLOT sizeof(uint64_t)
#define MEMORY_NS NS_PER_SECOND

// Samples are read in batches, all of which see the heap at much the same moment.
#define BETWEEN_SIGHTINGS_NS (4 * NS_PER_MS)

enum {
    MOST_EMPTY_CHUNKS = 16,
    LARGEST_INTERPRETED_ARGUMENTS = 2048,
    HISTORIES = 1 << 12,
    MOST_REMEMBERED = 256,

    // After a change of callers, so many sightings must agree before they are believed again.
    DOUBT_OF_A_CHANGE = 6,
    MOST_DOUBT = 48,

    SIGHTINGS_TO_BELIEVE = 3,
};

struct remembered_frame {
    uint64_t address;
    uint64_t place;
    uint64_t method;
};

// A history has the callers with which a joint was last seen, in any thread or in one.
struct history {
    uint64_t key;
    uint64_t callers;
    unsigned doubt;
    unsigned sightings; // So many in a row have agreed.
    uint64_t seen_ns;
    VECTOR(struct remembered_frame) frames;
};

struct resumptions {
    struct history histories[HISTORIES]; // A history replaces any other that has its place.
    physical_frames frames;
    struct window window;
};

void resumptions_destroy(struct resumptions *resumptions)
{
    if (!resumptions)
        return;
    array_each (history, resumptions->histories)
        vector_deinit(&history->frames);
    vector_deinit(&resumptions->frames);
    window_deinit(&resumptions->window);
    free(resumptions);
}

static uint64_t word_at(const struct window *window, uint64_t address)
{
    const uint8_t *bytes = window_at(window, address, SLOT);
    return bytes ? load_u64(bytes) : 0;
}

static bool is_in_joint(const struct hotspot *jvm, uint64_t return_address)
{
    uint64_t address = target_plain_address(jvm->target, return_address);
    return address >= jvm->left.code.start && address < jvm->left.code.end;
}

// Thawing copies a frame and erases nothing, so the frame that was thawed last still lies below the
// chunk's top. This says whether that is the joint.
static bool was_thawed_last(const struct hotspot *jvm, const struct window *window,
                            const struct chunk *chunk)
{
    const struct left_frame *joint = &jvm->left;
    if (word_at(window, frame_slot(jvm, chunk->top - LINK_SIZE, FRAME_METHOD)) == joint->method)
        return true;
    uint64_t start = chunk->top - joint->size;
    if (is_in_joint(jvm, word_at(window, start - SLOT)))
        return true;
    // An interpreted callee has moved the return address, and notes where its caller's frame
    // starts.
    for (uint64_t room = SLOT; room < LARGEST_INTERPRETED_ARGUMENTS; room += SLOT) {
        uint64_t base = start - LINK_SIZE - room;
        if (is_in_joint(jvm, word_at(window, base + SLOT)) &&
            base + word_at(window, base - SLOT) * SLOT == start)
            return true;
    }
    return false;
}

static struct error *cannot_be_known(void)
{
    return error_create(ERROR_NOT_FOUND,
                        "a virtual thread's outer frames may have changed since it was sampled");
}

// If the thread has yielded again, the joint is among its frames. Recursion leaves it open which.
static size_t count_joints(const physical_frames *frames, uint64_t method, size_t *first_caller)
{
    size_t matches = 0;
    for (size_t i = 0; i + 1 < frames->count; i++) {
        if (frames->items[i].registers.values[PARKED_METHOD] == method) {
            *first_caller = i + 1;
            matches++;
        }
    }
    return matches;
}

static struct history *find_history(struct resumptions *resumptions, uint64_t key)
{
    struct history *history = &resumptions->histories[(hash_number(key) >> 32) % HISTORIES];
    if (history->key != key) {
        vector_deinit(&history->frames);
        *history = (struct history){.key = key};
    }
    return history;
}

// A compiled frame counts with its address, which tells what is inlined there.
static struct error *note_sighting(struct history *history, const physical_frames *frames,
                                   size_t first_caller)
{
    uint64_t callers = 0;
    history->frames.count = 0;
    for (size_t i = first_caller; i < frames->count; i++) {
        const struct physical_frame *frame = &frames->items[i];
        struct remembered_frame kept = {frame->address, frame->place,
                                        frame->registers.values[PARKED_METHOD]};
        callers = hash_number(callers + kept.method) + kept.address;
        if (frames->count - first_caller <= MOST_REMEMBERED)
            TRY(vector_push(&history->frames, kept));
    }
    if (history->sightings > 0 && history->callers != callers) {
        history->doubt = (unsigned)min_u64(history->doubt + DOUBT_OF_A_CHANGE + 1, MOST_DOUBT);
        history->sightings = 0;
    }
    history->callers = callers;
    if (history->sightings > 0 && monotonic_ns() - history->seen_ns < BETWEEN_SIGHTINGS_NS)
        return NULL;
    history->doubt -= history->doubt > 0;
    history->sightings += history->sightings < SIGHTINGS_TO_BELIEVE;
    history->seen_ns = monotonic_ns();
    return NULL;
}

static bool is_steady(const struct history *history)
{
    return history->doubt == 0 && history->sightings == SIGHTINGS_TO_BELIEVE;
}

static bool can_recall(const struct history *history)
{
    return is_steady(history) && history->frames.count > 0 &&
           monotonic_ns() - history->seen_ns < MEMORY_NS;
}

static struct error *recall(const struct history *history, physical_frame_visitor *visit,
                            void *context)
{
    if (!can_recall(history))
        return cannot_be_known();
    vector_each (kept, &history->frames) {
        struct physical_frame frame = {.address = kept->address,
                                       .is_return_address = true,
                                       .is_parked = true,
                                       .place = kept->place};
        registers_set(&frame.registers, PARKED_METHOD, kept->method);
        TRY(visit(context, &frame));
    }
    return NULL;
}

// This lists the frames that the continuation has in the heap, and counts those that may be the
// joint.
static struct error *find_joints(struct hotspot *jvm, uint64_t continuation, size_t *joints,
                                 size_t *first_caller)
{
    struct resumptions *resumptions = jvm->resumptions;
    struct window *window = &resumptions->window;
    struct chunk chunk;
    TRY(virtual_thread_top_chunk(jvm, continuation, window, &chunk));
    for (size_t i = 0;
         chunk.address && chunk.top + LINK_SIZE >= chunk.bottom && i < MOST_EMPTY_CHUNKS; i++)
        TRY(chunk_read_at(jvm, chunk.parent, window, &chunk));
    bool is_still_running = chunk.address && was_thawed_last(jvm, window, &chunk);
    TRY(chunks_list_frames(jvm, window, chunk, &resumptions->frames));
    *joints =
        is_still_running ? 1 : count_joints(&resumptions->frames, jvm->left.method, first_caller);
    return NULL;
}

struct error *java_sampled_parked_frames(void *instance, uint64_t object,
                                         physical_frame_visitor *visit, void *context)
{
    struct hotspot *jvm = instance;
    if (!jvm->resumptions)
        jvm->resumptions = ALLOCATED(calloc(1, sizeof(*jvm->resumptions)));
    const physical_frames *frames = &jvm->resumptions->frames;
    uint64_t method = jvm->left.method;
    size_t joints = 0;
    size_t first_caller = 0;
    if (!method)
        return cannot_be_known();
    TRY(error_keep_fatal(find_joints(jvm, object, &joints, &first_caller)));
    struct history *in_all = find_history(jvm->resumptions, method);
    struct history *in_this = find_history(jvm->resumptions, hash_number(method) + object);
    if (joints == 0)
        return recall(can_recall(in_this) ? in_this : in_all, visit, context);
    if (joints > 1 || in_all == in_this)
        return cannot_be_known();
    TRY(note_sighting(in_all, frames, first_caller));
    TRY(note_sighting(in_this, frames, first_caller));
    if (!is_steady(in_all) && !is_steady(in_this))
        return cannot_be_known();
    for (size_t i = first_caller; i < frames->count; i++)
        TRY(visit(context, &frames->items[i]));
    return NULL;
}
