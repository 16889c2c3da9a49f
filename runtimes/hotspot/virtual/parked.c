#include "runtimes/hotspot/virtual/parked.h"

#include "runtimes/hotspot/virtual/containers.h"
#include "runtimes/hotspot/virtual/running.h"
#include "runtimes/hotspot/virtual/threads.h"

enum {
    LONGEST_NAME = 256
};

struct reading {
    struct hotspot *jvm;
    struct window window;
    physical_frames frames;
    struct text name;
};

// These members are the same before and after a read unless the thread has moved or resumed.
struct moment {
    uint64_t state;
    uint64_t continuation;
    uint64_t is_mounted;
    uint64_t tail;
    uint64_t frames; // This is a hash of the innermost chunk's.
};

static void reading_deinit(struct reading *reading)
{
    window_deinit(&reading->window);
    vector_deinit(&reading->frames);
    text_deinit(&reading->name);
}

// The chunk's address is 0 if the thread has a carrier, or has not begun.
static struct error *read_moment(struct reading *reading, uint64_t thread, struct moment *moment,
                                 struct chunk *chunk)
{
    struct hotspot *jvm = reading->jvm;
    *moment = (struct moment){0};
    TRY(running_field(jvm, thread, "state", &moment->state));
    TRY(running_field(jvm, thread, "cont", &moment->continuation));
    TRY(running_field(jvm, moment->continuation, "mounted", &moment->is_mounted));
    if (!moment->is_mounted)
        TRY(running_field(jvm, moment->continuation, "tail", &moment->tail));
    TRY(chunk_read_at(jvm, moment->tail, &reading->window, chunk));
    const uint8_t *frames =
        chunk->address ? window_at(&reading->window, chunk->top, chunk->end - chunk->top) : NULL;
    moment->frames = frames ? hash_bytes(frames, chunk->end - chunk->top) : 0;
    return NULL;
}

static struct error *read_name(struct reading *reading, uint64_t thread)
{
    struct hotspot *jvm = reading->jvm;
    uint8_t bytes[LONGEST_NAME];
    uint64_t object;
    uint64_t is_wide;
    uint64_t size;
    TRY(running_field(jvm, thread, "name", &object));
    TRY(running_field(jvm, object, "coder", &is_wide));
    TRY(running_field(jvm, object, "value", &object));
    TRY(running_array(jvm, object, &object, &size));
    size = min_u64(size, sizeof(bytes));
    TRY(target_read(jvm->target, object, size, bytes));
    text_truncate(&reading->name, 0);
    if (is_wide)
        text_append_utf16(&reading->name, (struct bytes){bytes, size});
    for (size_t i = 0; !is_wide && i < size; i++)
        text_append_utf16(&reading->name,
                          (struct bytes){(uint8_t[]){bytes[i], 0}, sizeof(uint16_t)});
    return NULL;
}

// The sample's weight becomes 0 for a thread that turns out not to be parked.
static struct error *read_thread(struct reading *reading, uint64_t thread, bool wants_name,
                                 struct parked_sample *sample)
{
    struct hotspot *jvm = reading->jvm;
    struct java_class *class;
    const struct known_state *state;
    struct moment before;
    struct moment after;
    struct chunk chunk = {0};
    TRY(running_class(jvm, thread, &class));
    bool is_virtual = string_equal(class->name, VIRTUAL_THREAD_CLASS);
    if (is_virtual) {
        TRY(read_moment(reading, thread, &before, &chunk));
        TRY(virtual_state_find(jvm, class->address, before.state, &state));
    }
    if (!is_virtual || !chunk.address || !state->state) {
        sample->weight = 0;
        return NULL;
    }
    TRY(chunks_list_frames(jvm, &reading->window, chunk, &reading->frames));
    TRY(running_field(jvm, thread, "tid", &sample->id));
    if (wants_name)
        TRY(read_name(reading, thread));
    TRY(read_moment(reading, thread, &after, &chunk));
    if (memcmp(&before, &after, sizeof(before)) != 0)
        return NULL;
    sample->name = reading->name.length ? text_string(&reading->name) : NULL;
    sample->frames = reading->frames.items;
    sample->frame_count = reading->frames.count;
    sample->lock = strstr(state->constant, "BLOCK") ? "monitor" : NULL;
    sample->can_run = string_equal(state->state, "RUNNABLE");
    return NULL;
}

struct error *java_sample_parked(void *instance, struct parked_survey *survey)
{
    CLEANUP(reading_deinit) struct reading reading = {.jvm = instance};
    AUTO_VECTOR drawn_objects threads = {0};
    if (reading.jvm->version < FIRST_WITH_VIRTUAL_THREADS)
        return NULL;
    TRY(containers_draw_threads(reading.jvm, survey, &threads));
    vector_each (thread, &threads) {
        struct parked_sample sample = {.weight = thread->weight};
        TRY(error_keep_fatal(read_thread(&reading, thread->address, survey->wants_names, &sample)));
        if (sample.weight > 0)
            TRY(survey->visit(survey->context, &sample));
    }
    return NULL;
}
