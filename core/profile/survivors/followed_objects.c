#include "core/profile/survivors/followed_objects.h"

#include "core/base/clock.h"

_Static_assert(DEAD_ADDRESS == OBJECT_DEAD, "plugins mark the dead as the table does");

static void unlock(pthread_mutex_t **lock)
{
    pthread_mutex_unlock(*lock);
}

#define HOLD_LOCK(objects)                                                                         \
    CLEANUP(unlock) pthread_mutex_t *held = &(objects)->lock;                                      \
    pthread_mutex_lock(held)

void followed_init(struct followed_objects *objects, uint64_t keep_ns)
{
    *objects = (struct followed_objects){.table.keep_ns = keep_ns};
    pthread_mutex_init(&objects->lock, NULL);
}

void followed_deinit(struct followed_objects *objects)
{
    vector_deinit(&objects->unnamed);
    tracked_deinit(&objects->table);
    vector_deinit(&objects->room);
    pthread_mutex_destroy(&objects->lock);
}

struct error *followed_add(struct followed_objects *objects, uint64_t time_ns, uint64_t address)
{
    HOLD_LOCK(objects);
    objects->are_unnamed_sorted = false;
    return vector_push(&objects->unnamed, (struct unnamed_object){time_ns, address, address});
}

// The result is NULL if the object is dead, or has been named.
static struct unnamed_object *find_unnamed(struct followed_objects *objects, uint64_t time_ns,
                                           uint64_t first_address)
{
    if (!objects->are_unnamed_sorted)
        vector_sort_by_key(&objects->unnamed);
    objects->are_unnamed_sorted = true;
    struct unnamed_object *unnamed = objects->unnamed.items;
    size_t end =
        vector_count_keys_up_to(unnamed, objects->unnamed.count, sizeof(*unnamed), time_ns);
    for (; end > 0 && unnamed[end - 1].time_ns == time_ns; end--) {
        struct unnamed_object *object = &unnamed[end - 1];
        if (object->first_address == first_address && object->address != DEAD_ADDRESS)
            return object;
    }
    return NULL;
}

uint64_t followed_locate(struct followed_objects *objects, uint64_t time_ns, uint64_t address)
{
    HOLD_LOCK(objects);
    const struct unnamed_object *object = find_unnamed(objects, time_ns, address);
    return object ? object->address : DEAD_ADDRESS;
}

static struct error *name_object(struct followed_objects *objects, uint64_t time_ns,
                                 uint64_t first_address, uint64_t weight,
                                 const struct call_stack *stack)
{
    struct unnamed_object *object = find_unnamed(objects, time_ns, first_address);
    if (!object)
        return NULL;
    uint64_t address = object->address;
    object->address = DEAD_ADDRESS;
    return tracked_add(&objects->table, address, weight, time_ns, stack);
}

struct error *followed_name(struct followed_objects *objects, uint64_t time_ns, uint64_t address,
                            uint64_t weight, const struct call_stack *stack)
{
    HOLD_LOCK(objects);
    if (objects->copy)
        TRY(name_object(objects->copy, time_ns, address, weight, stack));
    return name_object(objects, time_ns, address, weight, stack);
}

void followed_expire(struct followed_objects *objects, uint64_t named_until_ns)
{
    HOLD_LOCK(objects);
    size_t kept = 0;
    vector_each (object, &objects->unnamed) {
        if (object->time_ns >= named_until_ns && object->address != DEAD_ADDRESS)
            objects->unnamed.items[kept++] = *object;
    }
    objects->unnamed.count = kept;
    if (objects->table.keep_ns)
        tracked_expire(&objects->table, monotonic_ns());
}

static bool is_followed(uint64_t address)
{
    return address != VOID_ADDRESS && address != DEAD_ADDRESS;
}

static void void_all(struct followed_objects *objects)
{
    vector_each (object, &objects->unnamed) {
        if (object->address != DEAD_ADDRESS)
            object->address = VOID_ADDRESS;
    }
    tracked_void_all(&objects->table);
}

static struct error *move_all(struct followed_objects *objects, struct program *program,
                              void *state, size_t slot)
{
    size_t most = objects->unnamed.count + objects->table.all.count;
    TRY(vector_reserve(&objects->room, 2 * most + 1));
    struct object_stop stop = {slot, objects->room.items, objects->room.items + most, 0};
    vector_each (object, &objects->unnamed) {
        if (is_followed(object->address))
            stop.addresses[stop.count++] = object->address;
    }
    vector_each (sample, &objects->table.all) {
        if (is_followed(sample->address))
            stop.addresses[stop.count++] = sample->address;
    }
    if (stop.count > 0)
        TRY(program_call(program, "surviving allocations", live.follow_objects, state, &stop));
    const uint64_t *next = stop.addresses;
    vector_each (object, &objects->unnamed) {
        if (is_followed(object->address))
            object->address = *next++;
    }
    vector_each (sample, &objects->table.all) {
        if (is_followed(sample->address))
            sample->destination = *next++;
    }
    tracked_settle(&objects->table);
    return NULL;
}

struct error *followed_move(struct followed_objects *objects, struct program *program, void *state,
                            size_t slot)
{
    HOLD_LOCK(objects);
    struct error *error = move_all(objects, program, state, slot);
    if (error)
        void_all(objects);
    objects->stopped_ns = monotonic_ns();
    return error;
}

void followed_void_all(struct followed_objects *objects)
{
    HOLD_LOCK(objects);
    void_all(objects);
}

struct error *followed_bind_copy(struct followed_objects *objects, struct followed_objects *copy)
{
    HOLD_LOCK(objects);
    objects->copy = copy;
    if (!copy)
        return NULL;
    vector_each (object, &objects->unnamed)
        TRY(vector_push(&copy->unnamed, *object));
    return tracked_copy(&copy->table, &objects->table);
}
