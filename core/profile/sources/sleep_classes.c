#include "core/profile/sources/sleep_classes.h"

enum {
    MOST_CLASSES = 1 << 15,
    ANY_LENGTH = 64,
};

struct sleep_class {
    uint64_t waiting_ns;
    bool has_stack;
    bool has_stand_in; // Until it has a stack, that is kept in its place.
    struct call_stack stack;

    // This has the sleeps of any length at the same place, or of this length in any thread.
    struct sleep_class *wider;
};

void sleep_classes_deinit(struct sleep_classes *classes)
{
    struct sleep_class *class;
    for (size_t place = 0; (class = map_next(&classes->by_key, &place));)
        call_stack_deinit(&class->stack);
    map_deinit(&classes->by_key);
    arena_deinit(&classes->arena);
}

static struct error *find_class(struct sleep_classes *classes, const struct sleep *sleep,
                                uint64_t thread, unsigned magnitude, struct sleep_class **class)
{
    const uint64_t parts[] = {sleep->label, sleep->place, thread, magnitude};
    uint64_t key = hash_bytes(parts, sizeof(parts));
    *class = map_get(&classes->by_key, key);
    if (*class)
        return NULL;
    *class = ALLOCATED(arena_new(&classes->arena, struct sleep_class, 1));
    return map_put(&classes->by_key, key, *class);
}

static struct error *record(struct recorder *recorder, const struct call_stack *stack,
                            uint64_t *waiting_ns)
{
    recorder_tally(recorder)->observed += *waiting_ns;
    TRY(recorder_add(recorder, stack, *waiting_ns));
    *waiting_ns = 0;
    return NULL;
}

static struct error *keep_stack(struct sleep_class *class, const struct call_stack *stack)
{
    class->has_stack = true;
    return call_stack_copy(&class->stack, stack);
}

struct error *sleep_classes_add(struct sleep_classes *classes, struct recorder *recorder,
                                const struct sleep *sleep)
{
    if (classes->by_key.count > MOST_CLASSES) {
        TRY(sleep_classes_flush(classes, recorder));
        sleep_classes_deinit(classes);
    }
    struct sleep_class *class;
    unsigned magnitude = (unsigned)__builtin_clzll(sleep->length_ns | 1);
    uint64_t thread = sleep->place ? 0 : sleep->thread;
    TRY(find_class(classes, sleep, thread, magnitude, &class));
    if ((sleep->place || thread) && !class->wider)
        TRY(find_class(classes, sleep, 0, thread ? magnitude : ANY_LENGTH, &class->wider));
    class->waiting_ns += sleep->due_ns;
    if (sleep->stand_in && !class->has_stack && !class->has_stand_in) {
        class->has_stand_in = true;
        TRY(call_stack_copy(&class->stack, sleep->stand_in));
    }
    if (!sleep->stack)
        return NULL;
    TRY(keep_stack(class, sleep->stack));
    if (class->wider)
        TRY(keep_stack(class->wider, sleep->stack));
    return record(recorder, sleep->stack, &class->waiting_ns);
}

struct error *sleep_classes_flush(struct sleep_classes *classes, struct recorder *recorder)
{
    struct sleep_class *class;
    for (size_t place = 0; (class = map_next(&classes->by_key, &place));) {
        const struct sleep_class *like = class->has_stack ? class : class->wider;
        if (like && like->has_stack)
            TRY(record(recorder, &like->stack, &class->waiting_ns));
        else if (class->has_stand_in)
            TRY(record(recorder, &class->stack, &class->waiting_ns));
    }
    return NULL;
}
