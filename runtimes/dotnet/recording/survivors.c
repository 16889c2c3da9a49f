// This file follows the objects that were sampled as they were allocated, through each collection.

#include <inttypes.h>

#include "runtimes/dotnet/recording/observer.h"

enum {
    MOST_OBJECTS = 1 << 20 // At the usual distance between samples, these stand for 100 GB.
};

// The stack and then the type's name follow it in the same allocation.
struct object_origin {
    struct observed_thread *thread;
    uint64_t time_ns;
    double weight;
    bool has_survived;
    size_t stack_size;
    uint8_t bytes[];
};

static void forget_objects(struct survivor_state *state)
{
    vector_each (object, &state->objects)
        free(object->origin);
    state->objects.count = 0;
}

void survivor_state_deinit(struct survivor_state *state)
{
    forget_objects(state);
    vector_deinit(&state->objects);
    gc_events_deinit(&state->events);
}

static struct error *add_object(struct observer *observer, const struct observation *allocation)
{
    struct survivor_state *state = &observer->survivors;
    struct bytes stack =
        bytes_slice(observer->event->raw->stack, 0, NETTRACE_DEEPEST_STACK * sizeof(uint64_t));
    uint64_t address = payload_number(&observer->values, "Address");
    size_t name_size = strlen(allocation->subject) + 1;
    struct observed_thread *thread;
    if (!address || state->objects.count == MOST_OBJECTS) {
        state->voided++;
        return NULL;
    }
    TRY(observer_thread(observer, &thread));
    TRY(vector_reserve(&state->objects, state->objects.count + 1));
    struct object_origin *origin = ALLOCATED(malloc(sizeof(*origin) + stack.size + name_size));
    *origin = (struct object_origin){thread, allocation->occurrence.time_ns, allocation->amount,
                                     .stack_size = stack.size};
    if (stack.size)
        memcpy(origin->bytes, stack.data, stack.size);
    memcpy(origin->bytes + stack.size, allocation->subject, name_size);
    state->objects.items[state->objects.count++] =
        (struct sampled_object){{address, address}, origin};
    return NULL;
}

// An object that a collection has passed over, as a young one does a large object, has not been
// tried. Such an object's destination stays the 0 that it is given here.
static void follow_collection(struct survivor_state *state, const struct object_news *news)
{
    vector_sort_by_key(&state->objects);
    vector_each (object, &state->objects)
        object->place.destination = 0;
    followed_places_move(FOLLOWED_PLACES(&state->objects), news);
    size_t kept = 0;
    vector_each (object, &state->objects) {
        if (object->place.destination == OBJECT_DEAD) {
            free(object->origin);
            continue;
        }
        object->origin->has_survived |= object->place.destination != 0;
        object->place.address = object->place.destination ?: object->place.address;
        state->objects.items[kept++] = *object;
    }
    state->objects.count = kept;
}

struct error *observe_survivors(struct observer *observer)
{
    struct survivor_state *state = &observer->survivors;
    struct object_news news = {0};
    struct observation allocation;
    bool is_sample;
    TRY(observer_read_allocation(observer, &allocation, &is_sample));
    if (is_sample)
        return add_object(observer, &allocation);
    struct error *error = gc_events_read(&state->events, observer->event->raw, &news);
    if (error_is_fatal(error))
        return error;
    if (error_consume(error) || news.kind == NEWS_LOSS) {
        state->voided += state->objects.count;
        forget_objects(state);
    } else if (news.kind == NEWS_COLLECTION) {
        follow_collection(state, &news);
    }
    return NULL;
}

struct error *finish_survivors(struct observer *observer)
{
    struct survivor_state *state = &observer->survivors;
    if (state->voided)
        partial_add(observer->partial, 0, 0,
                    "%" PRIu64 " sampled objects could not be followed, and are left out",
                    state->voided);
    vector_each (object, &state->objects) {
        const struct object_origin *origin = object->origin;
        struct observation survivor = {OBSERVED_SURVIVOR,
                                       {.time_ns = origin->time_ns},
                                       (const char *)origin->bytes + origin->stack_size,
                                       .amount = origin->weight};
        if (origin->has_survived)
            TRY(observer_emit(observer, survivor, origin->thread,
                              (struct bytes){origin->bytes, origin->stack_size}));
    }
    return NULL;
}
