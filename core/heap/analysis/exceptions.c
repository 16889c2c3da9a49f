#include "core/heap/analysis/exceptions.h"

#include <inttypes.h>

#include "core/stack/recorded.h"

struct counting {
    struct heap *heap;
    struct exception_census *census;
    struct partial *partial;
    bool wants_preallocated;
    struct map sites_by_stack; // Naming frames is slow, and most exceptions share their stacks.
    struct map sites_by_names;
    struct map groups;
    struct text key;
};

static void counting_deinit(struct counting *counting)
{
    map_deinit(&counting->sites_by_stack);
    map_deinit(&counting->sites_by_names);
    map_deinit(&counting->groups);
    text_deinit(&counting->key);
}

void exception_census_deinit(struct exception_census *census)
{
    vector_deinit(&census->groups);
    arena_deinit(&census->arena);
}

struct site_search {
    struct program *program;
    struct throw_site site;
};

static struct error *note_frame(void *context, const struct frame *frame)
{
    struct site_search *search = context;
    struct throw_site *site = &search->site;
    struct frame kept = *frame;
    bool is_own;
    kept.physical = NULL;
    if (!site->thrower.address && !site->thrower.function)
        site->thrower = kept;
    TRY(frame_is_own(search->program, frame, &is_own));
    if (!is_own)
        return NULL;
    site->own = kept;
    return error_stop();
}

// Code that was compiled twice has other addresses for the same places, so sites go by their names.
static struct error *name_site(struct counting *counting, const struct fatal_error *exception,
                               struct throw_site **result)
{
    struct arena *arena = &counting->census->arena;
    struct site_search search = {.program = counting->heap->program};
    AUTO_TEXT struct text names = {0};
    TRY(error_ignore(exception_each_frame(search.program, exception, note_frame, &search),
                     ERROR_STOP));
    text_append_frame(&names, &search.site.thrower);
    text_append_char(&names, '\n');
    text_append_frame(&names, &search.site.own);
    TRY(text_check(&names));
    *result = map_get_name(&counting->sites_by_names, names.data);
    if (*result)
        return NULL;
    *result = ALLOCATED(arena_copy(arena, &search.site, 1, sizeof(search.site)));
    return map_put_name(&counting->sites_by_names, ALLOCATED(text_keep(&names, arena)), *result);
}

static struct error *find_site(struct counting *counting, const struct fatal_error *exception,
                               struct throw_site **site)
{
    // Frames that come with their names need only be looked through.
    if (exception->positions)
        return name_site(counting, exception, site);
    struct text *key = &counting->key;
    text_truncate(key, 0);
    for (size_t i = 0; i < exception->frame_count; i++)
        text_append_hex(key, exception->return_addresses[i]);
    TRY(text_check(key));
    *site = map_get_name(&counting->sites_by_stack, text_string(key));
    if (*site)
        return NULL;
    TRY(name_site(counting, exception, site));
    return map_put_name(&counting->sites_by_stack,
                        ALLOCATED(text_keep(key, &counting->census->arena)), *site);
}

static struct error *add_to_group(struct counting *counting, const struct fatal_error *exception)
{
    struct exception_census *census = counting->census;
    struct text *key = &counting->key;
    struct throw_site *site;
    const char *type = exception->type ? exception->type : "";
    TRY(find_site(counting, exception, &site));
    text_truncate(key, 0);
    text_format(key, "%p %zu %s%c", (void *)site, strlen(type), type,
                exception->message ? ':' : '.');
    size_t message_start = key->length;
    text_append(key, exception->message ? exception->message : "");
    TRY(text_check(key));
    struct exception_group *group = map_get_name(&counting->groups, key->data);
    if (!group) {
        const char *kept = ALLOCATED(text_keep(key, &census->arena));
        group = ALLOCATED(arena_new(&census->arena, struct exception_group, 1));
        *group = (struct exception_group){
            .address = exception->address,
            .type = *type ? ALLOCATED(arena_string(&census->arena, type)) : NULL,
            .message = exception->message ? kept + message_start : NULL,
            .site = site,
            .shortage = exception->shortage,
        };
        TRY(map_put_name(&counting->groups, kept, group));
        TRY(vector_push(&census->groups, group));
    }
    group->count++;
    return NULL;
}

// The inner exceptions are objects of their own, and are counted when the walk comes to them.
static struct error *count_outermost(void *context, const struct fatal_error *exception)
{
    struct counting *counting = context;
    if (exception->problem)
        partial_add(counting->partial, exception->address, 0,
                    "the exception at 0x%" PRIx64 " cannot be read in full: %s", exception->address,
                    exception->problem);
    if (exception->is_preallocated && !counting->wants_preallocated)
        counting->census->left_out++;
    else
        TRY(add_to_group(counting, exception));
    return error_stop();
}

static struct error *count_object(void *context, const struct heap_object *object,
                                  const struct heap_region *region)
{
    (void)region;
    struct counting *counting = context;
    struct heap *heap = counting->heap;
    return error_ignore(program_call(heap->program, "exceptions", code.exception_chain, heap,
                                     object->address, count_outermost, counting),
                        ERROR_STOP);
}

static int compare_groups(const void *left, const void *right)
{
    const struct exception_group *first = *(struct exception_group *const *)left;
    const struct exception_group *second = *(struct exception_group *const *)right;
    int by_count = compare_u64(second->count, first->count);
    return by_count ? by_count : compare_u64(first->address, second->address);
}

struct error *exception_census_take(struct heap *heap, struct object_filter filter,
                                    bool wants_preallocated, struct exception_census *census,
                                    struct partial *partial)
{
    CLEANUP(counting_deinit)
    struct counting counting = {.heap = heap,
                                .census = census,
                                .partial = partial,
                                .wants_preallocated = wants_preallocated};
    filter.only_exceptions = true;
    TRY(heap_each_object(heap, &filter, count_object, &counting, partial));
    vector_sort(&census->groups, compare_groups);
    return NULL;
}
