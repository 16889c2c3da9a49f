#include "core/heap/suspects/top_level.h"

#include "core/heap/suspects/holder_names.h"
#include "core/heap/suspects/ownership.h"

// What the runtime holds for itself is no suspect, unless it is more than bookkeeping could be.
#define LEAST_OF_RUNTIME (16 * MIB)

enum {
    // If one type has more shared objects than this, they are not sorted by their paths.
    MOST_TOLD_APART = 1 << 20,

    // Scattered objects count together if they are one part in this many of the live heap.
    LEAST_POOLED_SHARE = 10,
};

struct site_group {
    struct holder_name holder;
    positions entries;
    uint64_t retained;
    bool has_several_names;
};

// A zeroed set of groups is empty. Its keys are names or numbers, never both.
struct site_groups {
    VECTOR(struct site_group *) all;
    struct map by_key;
    struct arena arena;
};

static void site_groups_deinit(struct site_groups *groups)
{
    vector_each (group, &groups->all)
        vector_deinit(&(*group)->entries);
    vector_deinit(&groups->all);
    map_deinit(&groups->by_key);
    arena_deinit(&groups->arena);
}

#define AUTO_GROUPS CLEANUP(site_groups_deinit)

static struct error *find_group(struct site_groups *groups, const char *name, uint64_t number,
                                struct site_group **result)
{
    *result = name ? map_get_name(&groups->by_key, name) : map_get(&groups->by_key, number);
    if (*result)
        return NULL;
    *result = ALLOCATED(arena_new(&groups->arena, struct site_group, 1));
    TRY(vector_push(&groups->all, *result));
    return name ? map_put_name(&groups->by_key, name, *result)
                : map_put(&groups->by_key, number, *result);
}

static struct error *add_entry(const struct suspects *suspects, struct site_group *group,
                               uint32_t position)
{
    group->retained += retained_at(suspects->retention, position);
    return vector_push(&group->entries, position);
}

static struct error *claim_group(struct suspects *suspects, const struct site_group *group)
{
    return claim_site(suspects,
                      &(struct site){.holder = group->holder, .entries = &group->entries});
}

// Locals of one method are one suspect, on however many threads it runs.
static struct error *add_local(struct suspects *suspects, struct site_groups *groups,
                               const struct holder *stack, uint32_t position)
{
    struct holder_name name = holder_name_of_root(
        stack, node_address(suspects->graph, suspects->retention->tree.node_at[position]));
    const char *method = stack->is_possible ? NULL : strstr(name.text, " in ");
    struct site_group *group;
    TRY(find_group(groups, method ? method : name.text, 0, &group));
    if (!group->holder.text) {
        group->holder = name;
    } else if (!group->has_several_names && !string_equal(group->holder.text, name.text)) {
        group->has_several_names = true;
        group->holder.text =
            ALLOCATED(arena_format(&suspects->arena, "locals of several threads%s", method));
    }
    return add_entry(suspects, group, position);
}

static struct error *claim_root(struct suspects *suspects, uint32_t position)
{
    const struct dominator_tree *tree = &suspects->retention->tree;
    const struct holder *holder = node_holder(suspects->graph, tree->node_at[position]);
    AUTO_VECTOR positions entries = {0};
    each_child (child, tree, position)
        TRY(vector_push(&entries, child));
    struct holder_name name = holder_name_of_root(holder, 0);
    return claim_site(suspects, &(struct site){.holder = name, .entries = &entries});
}

// A class that can be unloaded is no root, but its statics are holders like any other.
static struct error *claim_dependent_statics(struct suspects *suspects)
{
    const struct dominator_tree *tree = &suspects->retention->tree;
    AUTO_GROUPS struct site_groups groups = {0};
    AUTO_VECTOR address_ranges claims = {0};
    AUTO_VECTOR address_ranges stale = {0};
    vector_each (suspect, &suspects->all) {
        for (size_t i = 0; (*suspect)->loaders > 0 && i < (*suspect)->claims.count; i++) {
            uint32_t claim = (*suspect)->claims.items[i];
            TRY(vector_push(&claims, (struct address_range){claim, subtree_end(tree, claim)}));
        }
    }
    // One claim may lie inside another.
    vector_sort_by_key(&claims);
    vector_each (claim, &claims)
        TRY(ranges_append(&stale, *claim));
    size_t place = 0;
    for (const struct root *root;
         (root = map_next(&suspects->graph->roots->dependent_statics, &place));) {
        uint32_t key = node_at(suspects->graph, root->key);
        uint32_t node = node_at(suspects->graph, root->object);
        uint32_t position = key == NO_NODE || node == NO_NODE ? TREE_TOP : tree->position[node];
        struct site_group *group;
        if (position == TREE_TOP || tree->position[key] == TREE_TOP ||
            !is_beneath(tree, tree->position[key], position) || vector_find_range(&stale, position))
            continue;
        TRY(find_group(&groups, root->name, 0, &group));
        group->holder = (struct holder_name){.text = root->name, .kind = HOLDER_FIELD};
        TRY(add_entry(suspects, group, position));
    }
    vector_each (group, &groups.all) {
        if ((*group)->retained >= suspects->least)
            TRY(claim_group(suspects, *group));
    }
    return NULL;
}

// No field dominates a shared object. A well-known one goes by its type. For any other, a field
// that holds it directly is still the place to look, whereas one further up its path would be a
// bystander.
static struct error *name_shared(struct suspects *suspects, uint32_t position,
                                 struct holder_name *name)
{
    const struct type_facts *facts = facts_at(&suspects->code, position);
    if (!has_role(facts, LIBRARY_OWNER))
        TRY(holder_name_by_path(suspects, suspects->retention->tree.node_at[position], false,
                                name));
    if (has_role(facts, LIBRARY_OWNER) || (name->kind != HOLDER_FIELD && !facts->is_internal))
        *name = holder_name_of_library(suspects, position);
    else
        name->is_shared = true;
    return NULL;
}

static struct error *claim_shared(struct suspects *suspects, uint32_t position)
{
    struct site site = {.entries = &(positions){.items = &position, .count = 1}};
    TRY(name_shared(suspects, position, &site.holder));
    return claim_site(suspects, &site);
}

static bool is_internal(const struct suspects *suspects, uint32_t position, const void *context)
{
    (void)context;
    return facts_at(&suspects->code, position)->is_internal;
}

static struct error *claim_items(struct suspects *suspects, struct site_group *group)
{
    uint32_t middle = group->entries.items[group->entries.count / 2];
    TRY(holder_name_by_path(suspects, suspects->retention->tree.node_at[middle], false,
                            &group->holder));
    group->holder.is_shared = group->holder.shares_items = true;
    return claim_group(suspects, group);
}

// Small objects that several holders share go with the collection on their paths. Those that are
// spread over many count together only if they are a large part of the heap.
static struct error *claim_scattered(struct suspects *suspects, struct climber *climber,
                                     struct site_group *of_type)
{
    const struct retention *retention = suspects->retention;
    AUTO_GROUPS struct site_groups groups = {0};
    uint64_t left = of_type->retained;
    for (size_t i = 0; of_type->entries.count <= MOST_TOLD_APART && i < of_type->entries.count;
         i++) {
        uint32_t position = of_type->entries.items[i];
        uint32_t collection;
        struct site_group *group;
        TRY(climber_climb(climber, suspects, retention->tree.node_at[position], is_internal, NULL,
                          &collection));
        if (collection == retention->tree.node_at[position])
            continue;
        TRY(find_group(&groups, NULL, collection, &group));
        TRY(add_entry(suspects, group, position));
    }
    vector_each (group, &groups.all) {
        if ((*group)->retained < suspects->least)
            continue;
        left -= (*group)->retained;
        TRY(claim_items(suspects, *group));
    }
    if (left >= retained_at(retention, TREE_TOP) / LEAST_POOLED_SHARE && left >= suspects->least)
        return claim_items(suspects, of_type);
    // Even so, they may be owners with much in one field.
    struct site site = {holder_name_of_library(suspects, of_type->entries.items[0]),
                        &of_type->entries, .is_covered = true};
    size_t kept = 0;
    vector_each (entry, &of_type->entries) {
        if (!is_claimed(suspects, *entry))
            of_type->entries.items[kept++] = *entry;
    }
    of_type->entries.count = kept;
    return left >= suspects->least ? claim_site(suspects, &site) : NULL;
}

// Only the types that could add up to a suspect are gathered.
static struct error *claim_all_scattered(struct suspects *suspects)
{
    const struct retention *retention = suspects->retention;
    size_t count = suspects->code.type_count + 1;
    AUTO_FREE uint64_t *retained = ALLOCATED(calloc(count, sizeof(*retained)));
    AUTO_FREE struct site_group **by_type = ALLOCATED(calloc(count, sizeof(*by_type)));
    AUTO_GROUPS struct site_groups groups = {0};
    CLEANUP(climber_deinit) struct climber climber = {0};
    for (unsigned pass = 0; pass < 2; pass++) {
        each_child (child, &retention->tree, TREE_TOP) {
            uint32_t group = facts_at(&suspects->code, child)->group;
            if (group == count - 1 || is_claimed(suspects, child) ||
                retained_at(retention, child) >= suspects->least)
                continue;
            if (pass == 0) {
                retained[group] += retained_at(retention, child);
                continue;
            }
            if (retained[group] < suspects->least ||
                retention_is_permanent_at(suspects->retention, child))
                continue;
            if (!by_type[group])
                TRY(find_group(&groups, NULL, group, &by_type[group]));
            TRY(add_entry(suspects, by_type[group], child));
        }
    }
    vector_each (group, &groups.all)
        TRY(claim_scattered(suspects, &climber, *group));
    return NULL;
}

struct error *claim_top_level(struct suspects *suspects)
{
    const struct dominator_tree *tree = &suspects->retention->tree;
    AUTO_GROUPS struct site_groups locals = {0};
    TRY(claim_dependent_statics(suspects));
    each_child (child, tree, TREE_TOP) {
        uint64_t retained = retained_at(suspects->retention, child);
        const struct holder *holder = type_at(suspects->retention, child) == NO_TYPE
                                          ? node_holder(suspects->graph, tree->node_at[child])
                                          : NULL;
        if (holder && holder->kind == ROOT_STACK) {
            // The many small caches of classes are bookkeeping too.
            uint64_t least =
                holder->is_unlisted && retained < LEAST_OF_RUNTIME ? suspects->least : 0;
            each_child (local, tree, child) {
                if (retained_at(suspects->retention, local) >= least)
                    TRY(add_local(suspects, &locals, holder, local));
            }
        } else if (retained >= suspects->least && !is_claimed(suspects, child) &&
                   (retained >= LEAST_OF_RUNTIME ||
                    !retention_is_permanent_at(suspects->retention, child))) {
            TRY(holder ? claim_root(suspects, child) : claim_shared(suspects, child));
        }
    }
    vector_each (group, &locals.all) {
        if ((*group)->retained >= suspects->least)
            TRY(claim_group(suspects, *group));
    }
    return claim_all_scattered(suspects);
}
