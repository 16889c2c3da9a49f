#include "core/heap/suspects/members.h"

#include "core/api/objects.h"
#include "core/heap/suspects/callbacks.h"
#include "core/heap/suspects/holder_names.h"
#include "core/heap/suspects/ownership.h"

struct member_group {
    const struct library_rule *rule;

    // This is the owner's node. It is NO_NODE if there is none, or if the group pools many small
    // owners.
    uint32_t owner;

    const char *callback;
    positions members;
    uint64_t retained;
    bool is_under_owner; // The owner dominates the first member.
};

struct grouping {
    struct suspects *suspects;
    VECTOR(struct member_group *) groups;
    struct map by_key;
    struct map callbacks; // Each method's name is kept once.
    struct map climbers;  // Each rule has a climber of its own.
    struct arena arena;
};

static void grouping_deinit(struct grouping *grouping)
{
    size_t place = 0;
    for (struct climber *climber; (climber = map_next(&grouping->climbers, &place));)
        climber_deinit(climber);
    vector_each (group, &grouping->groups)
        vector_deinit(&(*group)->members);
    vector_deinit(&grouping->groups);
    map_deinit(&grouping->by_key);
    map_deinit(&grouping->callbacks);
    map_deinit(&grouping->climbers);
    arena_deinit(&grouping->arena);
}

static bool is_part_of_owner(const struct suspects *suspects, uint32_t position, const void *rule)
{
    const struct heap *heap = suspects->heap;
    return is_part_of_members_owner(heap->types.items[type_at(suspects->retention, position)],
                                    rule);
}

static struct error *find_owner(struct grouping *grouping, const struct library_rule *rule,
                                uint32_t node, uint32_t *owner)
{
    const struct suspects *suspects = grouping->suspects;
    struct heap *heap = suspects->heap;
    if (rule->owner_field) {
        struct heap_object object;
        uint64_t key;
        TRY(node_object(suspects->graph, node, &object));
        TRY(object_field_bits(heap, &object, rule->owner_field, &key));
        *owner = node_at(suspects->graph, key);
        *owner = *owner != NO_NODE && node_is_live(suspects->paths, *owner) ? *owner : NO_NODE;
        return NULL;
    }
    struct climber *climber = map_get(&grouping->climbers, (uintptr_t)rule);
    if (!climber) {
        climber = ALLOCATED(arena_new(&grouping->arena, struct climber, 1));
        TRY(map_put(&grouping->climbers, (uintptr_t)rule, climber));
    }
    return climber_climb(climber, grouping->suspects, node, is_part_of_owner, rule, owner);
}

static struct error *find_callback(struct grouping *grouping, uint32_t node, const char **callback)
{
    AUTO_TEXT struct text method = {0};
    TRY(suspects_append_callback_of(grouping->suspects, node, &method));
    *callback = method.length ? map_get_name(&grouping->callbacks, method.data) : NULL;
    if (*callback || method.length == 0)
        return NULL;
    char *kept = ALLOCATED(text_keep(&method, &grouping->suspects->arena));
    *callback = kept;
    return map_put_name(&grouping->callbacks, kept, kept);
}

static struct error *find_group(struct grouping *grouping, struct member_group wanted,
                                struct member_group **result)
{
    const uint64_t key[] = {(uintptr_t)wanted.rule, wanted.owner, (uintptr_t)wanted.callback};
    uint64_t hash = hash_bytes(key, sizeof(key));
    for (; (*result = map_get(&grouping->by_key, hash)); hash++) {
        if ((*result)->rule == wanted.rule && (*result)->owner == wanted.owner &&
            (*result)->callback == wanted.callback)
            return NULL;
    }
    *result = ALLOCATED(arena_copy(&grouping->arena, &wanted, 1, sizeof(wanted)));
    TRY(vector_push(&grouping->groups, *result));
    return map_put(&grouping->by_key, hash, *result);
}

// The members of a list dominate each other, so each counts only until the next.
static uint64_t retained_by_member(const struct suspects *suspects, uint32_t position)
{
    const struct retention *retention = suspects->retention;
    uint64_t retained = retained_at(retention, position);
    each_child (child, &retention->tree, position) {
        if (type_at(retention, child) == type_at(retention, position))
            retained -= retained_at(retention, child);
    }
    return retained;
}

static struct error *add_member(struct grouping *grouping, const struct library_rule *rule,
                                uint32_t position)
{
    const struct dominator_tree *tree = &grouping->suspects->retention->tree;
    struct member_group wanted = {.rule = rule};
    struct member_group *group;
    uint64_t retained = retained_by_member(grouping->suspects, position);
    // A member that retains only itself, as for a thread with no value of its own, does not count.
    if (rule->roles & LIBRARY_ANY_FIELD &&
        retained == size_at(grouping->suspects->retention, position))
        return NULL;
    TRY(find_owner(grouping, rule, tree->node_at[position], &wanted.owner));
    if (!(rule->roles & LIBRARY_ANY_FIELD))
        TRY(find_callback(grouping, tree->node_at[position], &wanted.callback));
    uint32_t owner = wanted.owner == NO_NODE ? position : tree->position[wanted.owner];
    wanted.is_under_owner = is_beneath(tree, owner, position);
    TRY(find_group(grouping, wanted, &group));
    group->retained += retained;
    return vector_push(&group->members, position);
}

// An owner goes by the field that holds it, unless that is a library's. A ThreadLocal has no other
// name that would tell it from the rest.
static struct error *name_group(struct suspects *suspects, const struct member_group *group,
                                struct holder_name *name)
{
    bool takes_any_field = group->rule->roles & LIBRARY_ANY_FIELD;
    *name = (struct holder_name){.kind = HOLDER_LIBRARY};
    if (group->owner != NO_NODE)
        TRY(holder_name_by_path(suspects, group->owner, takes_any_field, name));
    if (name->kind != HOLDER_FIELD ||
        !(takes_any_field || own_code_has_member(&suspects->code, name->text))) {
        name->kind = HOLDER_LIBRARY;
        name->text = group->callback ? ALLOCATED(arena_format(&suspects->arena, "%s (%s)",
                                                              group->rule->owner, group->callback))
                                     : group->rule->owner;
    }
    name->callback = group->callback;
    return NULL;
}

// Owners that go by their library's name add up, as do the timer queues of all processors. So do
// those that are each small, as when every object has a ThreadLocal of its own. A few members that
// their owner dominates count for whatever holds that.
static struct error *pool_groups(struct grouping *grouping)
{
    enum {
        LEAST_NAMED_MEMBERS = 8
    };
    for (size_t i = 0, count = grouping->groups.count; i < count; i++) {
        struct member_group *group = grouping->groups.items[i];
        struct member_group *pool;
        struct holder_name name = {.kind = HOLDER_FIELD};
        bool is_small = group->retained < grouping->suspects->least;
        if (group->owner == NO_NODE)
            continue;
        if (!is_small || (group->callback && group->members.count >= LEAST_NAMED_MEMBERS))
            TRY(name_group(grouping->suspects, group, &name));
        if (name.kind != HOLDER_LIBRARY && (!is_small || group->is_under_owner))
            continue;
        TRY(find_group(grouping,
                       (struct member_group){group->rule, NO_NODE, group->callback, {0}, 0, false},
                       &pool));
        pool->retained += group->retained;
        group->retained = 0;
        vector_each (member, &group->members)
            TRY(vector_push(&pool->members, *member));
    }
    return NULL;
}

static struct error *claim_groups(struct grouping *grouping)
{
    struct suspects *suspects = grouping->suspects;
    size_t first = suspects->all.count;
    vector_each (group, &grouping->groups) {
        struct holder_name name;
        struct suspect *suspect;
        if ((*group)->retained < suspects->least)
            continue;
        TRY(name_group(suspects, *group, &name));
        TRY(suspects_find(suspects, &name, 0, &suspect));
        vector_each (member, &(*group)->members)
            TRY(suspect_claim(suspects, suspect, *member));
    }
    // A few members may each have an object of the program's own, whose field is the nearer holder.
    for (size_t i = first, end = suspects->all.count; i < end; i++) {
        const struct suspect *suspect = suspects->all.items[i];
        AUTO_VECTOR positions entries = {0};
        vector_each (claim, &suspect->claims)
            TRY(vector_push(&entries, *claim));
        struct site site = {suspect->holder, &entries, .is_covered = true};
        site.holder.kind = HOLDER_FIELD;
        TRY(claim_site(suspects, &site));
    }
    return NULL;
}

struct error *claim_members(struct suspects *suspects)
{
    CLEANUP(grouping_deinit) struct grouping grouping = {.suspects = suspects};
    uint64_t expected = 0;
    for (size_t type = 0; type < suspects->code.type_count; type++) {
        const struct type_facts *facts = &suspects->code.types[type];
        expected += has_role(facts, LIBRARY_MEMBER) ? facts->live_count : 0;
    }
    each_unclaimed (at, suspects, TREE_TOP) {
        const struct type_facts *facts = facts_at(&suspects->code, at);
        if (expected == 0)
            break;
        if (LIKELY(!has_role(facts, LIBRARY_MEMBER)))
            continue;
        expected--;
        TRY(progress_check(suspects->heap->program->options.progress));
        TRY(error_keep_fatal(add_member(&grouping, facts->rule, at)));
    }
    TRY(pool_groups(&grouping));
    return claim_groups(&grouping);
}
