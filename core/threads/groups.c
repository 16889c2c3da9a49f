#include "core/threads/groups.h"

struct reading {
    const struct stack_view *view;
    struct stack_group group;
    uint64_t position;
    struct text key;
};

static void group_deinit(struct stack_group *group)
{
    trace_deinit(&group->trace);
    vector_deinit(&group->positions);
    vector_deinit(&group->threads);
}

static void reading_deinit(struct reading *reading)
{
    group_deinit(&reading->group);
    text_deinit(&reading->key);
}

void stack_groups_deinit(struct stack_groups *groups)
{
    vector_each (group, &groups->all)
        group_deinit(*group);
    vector_deinit(&groups->all);
    map_deinit(&groups->by_text);
    map_deinit(&groups->by_places);
    arena_deinit(&groups->arena);
}

// The length keeps a name from passing for several.
static void append_counted(struct text *key, const char *name)
{
    text_append_decimal(key, name ? strlen(name) : 0);
    text_append_char(key, ':');
    text_append(key, name ? name : "");
}

static struct error *read_frame(void *context, const struct frame *frame)
{
    struct reading *reading = context;
    struct text *key = &reading->key;
    uint64_t position = reading->position++;
    if (reading->view->managed_only && !frame->is_managed)
        return NULL;
    append_counted(key, frame->function);
    append_counted(key, frame->parameters);
    append_counted(key, frame->module);
    append_counted(key, frame->file);
    // Without a line, only the address tells one call from another. A method that lies in no
    // module and has no line is a native method of Java's, which has but one place.
    bool has_place = frame->function && (frame->file || !frame->module);
    text_append_hex(key, has_place ? frame->line : frame->address);
    text_append_char(key, ' ');
    TRY(trace_add_frame(&reading->group.trace, frame));
    TRY(vector_push(&reading->group.positions, position));
    return reading->group.positions.count == reading->view->limit ? error_stop() : NULL;
}

static void forget_differences(struct trace *kept, const struct trace *other)
{
    for (size_t i = 0; i < kept->frames.count; i++) {
        struct frame *frame = &kept->frames.items[i];
        if (frame->address != other->frames.items[i].address)
            frame->address = 0;
        frame->is_inlined &= other->frames.items[i].is_inlined;
    }
}

static struct error *find_own_frame(struct program *program, struct stack_group *group)
{
    vector_each (frame, &group->trace.frames) {
        bool is_own;
        TRY(frame_is_own(program, frame, &is_own));
        if (!is_own)
            continue;
        group->own = frame;
        group->call = frame > group->trace.frames.items ? frame - 1 : NULL;
        break;
    }
    return NULL;
}

static struct error *find_by_text(struct stack_groups *groups, const struct any_thread *thread,
                                  struct partial *partial, struct stack_group **result)
{
    CLEANUP(reading_deinit) struct reading reading = {.view = &groups->view};
    text_append_char(&reading.key, thread->is_virtual ? 'v' : 'p');
    TRY(error_ignore(any_thread_each_frame(groups->program, thread, groups->view.with_mounted,
                                           read_frame, &reading, partial),
                     ERROR_STOP));
    TRY(text_check(&reading.key));
    struct stack_group *group = map_get_name(&groups->by_text, reading.key.data);
    if (group) {
        forget_differences(&group->trace, &reading.group.trace);
        *result = group;
        return NULL;
    }
    group = *result = ALLOCATED(arena_new(&groups->arena, struct stack_group, 1));
    TRY(vector_push(&groups->all, group));
    *group = reading.group;
    reading.group = (struct stack_group){0};
    TRY(map_put_name(&groups->by_text, ALLOCATED(text_keep(&reading.key, &groups->arena)), group));
    return find_own_frame(groups->program, group);
}

static struct error *append_place(void *context, const struct physical_frame *frame)
{
    text_append_hex(context, frame->address);
    text_append_hex(context, frame->place);
    return NULL;
}

static struct error *find_by_places(struct stack_groups *groups, const struct any_thread *thread,
                                    struct partial *partial, struct stack_group **result)
{
    AUTO_TEXT struct text key = {0};
    struct error *error = program_call(groups->program, "virtual threads", threads.parked_frames,
                                       thread->managed.object, append_place, &key);
    bool is_whole = !error && !key.exhausted;
    TRY(error_keep_fatal(error));
    *result = is_whole ? map_get_name(&groups->by_places, text_string(&key)) : NULL;
    if (*result)
        return NULL;
    TRY(find_by_text(groups, thread, partial, result));
    return is_whole ? map_put_name(&groups->by_places, ALLOCATED(text_keep(&key, &groups->arena)),
                                   *result)
                    : NULL;
}

struct error *stack_groups_add(struct stack_groups *groups, struct any_thread *thread,
                               struct partial *partial)
{
    struct stack_group *group;
    TRY(progress_check(groups->program->options.progress));
    TRY(thread->platform ? find_by_text(groups, thread, partial, &group)
                         : find_by_places(groups, thread, partial, &group));
    TRY(vector_push(&group->threads, thread));
    thread->stack = group;
    return NULL;
}

static int compare_groups(const void *left, const void *right)
{
    const struct stack_group *a = *(struct stack_group *const *)left;
    const struct stack_group *b = *(struct stack_group *const *)right;
    if (a->threads.count != b->threads.count)
        return compare_u64(b->threads.count, a->threads.count);
    return compare_u64((*a->threads.items)->id, (*b->threads.items)->id);
}

void stack_groups_sort(struct stack_groups *groups)
{
    vector_sort(&groups->all, compare_groups);
}

bool stack_group_has(const struct stack_group *group, const char *function)
{
    vector_each (frame, &group->trace.frames) {
        if (frame->function && glob_match(function, frame->function))
            return true;
    }
    return false;
}

bool stacks_share_own_place(const struct stack_group *left, const struct stack_group *right)
{
    const struct frame *a = left->own;
    const struct frame *b = right->own;
    return left == right || (a && b && a->function && b->function && a->line == b->line &&
                             string_equal(a->function, b->function));
}
