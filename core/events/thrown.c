#include "core/events/thrown.h"

#include "core/events/recorded_stack.h"

void thrown_census_deinit(struct thrown_census *census)
{
    vector_deinit(&census->groups);
    map_deinit(&census->by_key);
    arena_deinit(&census->arena);
}

struct counting {
    struct thrown_census *census;
    const char *type_glob;
    struct text key;
};

static struct error *add_group(struct thrown_census *census, const char *key,
                               struct thrown_group group)
{
    const char **texts[] = {&key,
                            &group.type,
                            &group.message,
                            &group.thrower.function,
                            &group.thrower.file,
                            &group.own_frame};
    array_each (text, texts) {
        if (**text)
            **text = ALLOCATED(arena_string(&census->arena, **text));
    }
    struct thrown_group *kept = ALLOCATED(arena_copy(&census->arena, &group, 1, sizeof(group)));
    TRY(vector_push(&census->groups, kept));
    return map_put_name(&census->by_key, key, kept);
}

static struct error *count_exception(void *context, const struct observation *observation)
{
    struct counting *counting = context;
    struct text *key = &counting->key;
    const char *type = observation->subject ? observation->subject : "";
    const struct event_stack *stack = observation->occurrence.stack;
    const struct event_frame *thrower = stack && stack->count ? stack->frames : NULL;
    const struct event_frame *own = event_stack_own_frame(stack);
    counting->census->count++;
    if (counting->type_glob && !glob_match(counting->type_glob, type))
        return NULL;
    text_truncate(key, 0);
    text_format(key, "%s\n%s\n", type, observation->detail ? observation->detail : "");
    if (thrower)
        text_append_event_frame(key, thrower);
    text_append_char(key, '\n');
    size_t own_start = key->length;
    if (own)
        text_append_event_frame(key, own);
    TRY(text_check(key));
    struct thrown_group *group = map_get_name(&counting->census->by_key, key->data);
    if (group) {
        group->count++;
        group->first_ns = min_u64(group->first_ns, observation->occurrence.time_ns);
        return NULL;
    }
    struct thrown_group first = {.count = 1,
                                 .first_ns = observation->occurrence.time_ns,
                                 .type = observation->subject,
                                 .message = observation->detail,
                                 .own_frame = own ? key->data + own_start : NULL};
    if (thrower)
        first.thrower = (struct source_position){.function = thrower->source.function,
                                                 .file = thrower->source.file,
                                                 .line = thrower->source.line};
    return add_group(counting->census, key->data, first);
}

static int compare_groups(const void *left, const void *right)
{
    const struct thrown_group *a = *(struct thrown_group *const *)left;
    const struct thrown_group *b = *(struct thrown_group *const *)right;
    return a->count != b->count ? compare_u64(b->count, a->count)
                                : compare_u64(a->first_ns, b->first_ns);
}

struct error *thrown_census_take(const struct excerpt *excerpt, const char *type_glob,
                                 struct thrown_census *census)
{
    struct counting counting = {.census = census, .type_glob = type_glob};
    struct observation_query query = {OBSERVATION_BIT(OBSERVED_EXCEPTION), true, count_exception,
                                      .context = &counting};
    struct error *error = excerpt_each_observation(excerpt, &query);
    text_deinit(&counting.key);
    vector_sort(&census->groups, compare_groups);
    return error;
}
