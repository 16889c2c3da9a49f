// The frontier of a site is the first of the program's own objects, and of the libraries'
// well-known ones, on each way down. Each type there is either an item, which accumulates in the
// site, or an owner, whose fields are sites in their turn.

#include "core/heap/suspects/ownership.h"

#include "core/heap/objects/links.h"
#include "core/heap/suspects/holder_names.h"

enum {
    JOINT_SHARE = 30, // So many per cent of an object must lie under several of its fields.
    MOST_JOINT_FIELDS = 4,
    LEAST_NESTED = 8, // So many more of its type beneath an object make it a list or a tree.
    LEAST_ITEMS = 16,

    // Several objects are owners if each has this many items, and far more than there are owners.
    LEAST_ITEMS_EACH = 100,
    ITEMS_TO_OWNERS = 10,
};

// A candidate has the objects of one group of types on a frontier.
struct candidate {
    uint32_t group;
    uint64_t count;
    uint64_t retained;
    uint64_t objects;
    uint32_t largest;
    uint64_t most_retained;

    // Something other than collections lies between one of the objects and the site's holder.
    bool is_far;

    bool is_gathered;
    positions instances;
};

struct frontier {
    VECTOR(struct candidate) candidates;
    uint32_t *by_group; // This has the index of each group's candidate plus one, or else 0.
};

static void frontier_deinit(struct frontier *frontier)
{
    vector_each (candidate, &frontier->candidates)
        vector_deinit(&candidate->instances);
    vector_deinit(&frontier->candidates);
    free(frontier->by_group);
}

static const struct type_facts *facts_of(const struct suspects *suspects, uint32_t position)
{
    return facts_at(&suspects->code, position);
}

static struct error *find_candidate(struct frontier *frontier, uint32_t group,
                                    struct candidate **result)
{
    uint32_t *number = &frontier->by_group[group];
    if (!*number) {
        TRY(vector_push(&frontier->candidates, (struct candidate){.group = group}));
        *number = (uint32_t)frontier->candidates.count;
    }
    *result = &frontier->candidates.items[*number - 1];
    return NULL;
}

// A scan is one pass over a site, which counts, or else gathers the instances that were asked for.
struct frontier_scan {
    struct suspects *suspects;
    const struct site *site;
    struct frontier *frontier;
    bool gathers;
    struct candidate *latest;
};

static struct error *meet(struct frontier_scan *scan, uint32_t position, bool is_far)
{
    const struct retention *retention = scan->suspects->retention;
    uint32_t group = facts_of(scan->suspects, position)->group;
    if (!scan->latest || scan->latest->group != group)
        TRY(find_candidate(scan->frontier, group, &scan->latest));
    struct candidate *candidate = scan->latest;
    if (scan->gathers)
        return candidate->is_gathered ? vector_push(&candidate->instances, position) : NULL;
    uint64_t retained = retained_at(retention, position);
    if (candidate->count++ == 0 || retained > candidate->most_retained) {
        candidate->largest = position;
        candidate->most_retained = retained;
    }
    candidate->retained += retained;
    candidate->objects += retention->tree.extent[position];
    candidate->is_far |= is_far;
    return NULL;
}

// A well-known object stays with a field that holds it directly, and with a site that it names.
static struct error *scan_entry(struct frontier_scan *scan, uint32_t entry)
{
    struct suspects *suspects = scan->suspects;
    const struct site *site = scan->site;
    const struct dominator_tree *tree = &suspects->retention->tree;
    uint32_t end = subtree_end(tree, entry);
    uint32_t far_until = site->holder.kind == HOLDER_FIELD ? 0 : end;
    const char *passed_owner = site->holder.text;
    for (uint32_t at = entry; at < end; at = skip_claimed(suspects, at, end)) {
        TRY(progress_step(suspects->heap->program->options.progress, at));
        const struct type_facts *facts = facts_of(suspects, at);
        bool is_met = facts->is_own || has_role(facts, LIBRARY_VARIABLES);
        if (UNLIKELY(has_role(facts, LIBRARY_OWNER)) && !is_met) {
            const char *name = holder_name_of_library(suspects, at).text;
            is_met = at < far_until && !string_starts_with(passed_owner, name);
            passed_owner = is_met ? passed_owner : name;
        }
        if (is_met)
            TRY(meet(scan, at, at < far_until));
        else if (!facts->is_internal && at >= far_until)
            far_until = subtree_end(tree, at);
        at = is_met ? subtree_end(tree, at) : at + 1;
    }
    return NULL;
}

static struct error *scan_frontier(struct frontier_scan *scan)
{
    vector_each (entry, scan->site->entries) {
        if (scan->site->is_covered || !is_claimed(scan->suspects, *entry))
            TRY(scan_entry(scan, *entry));
    }
    return NULL;
}

// This counts the objects beneath the candidate's instances: those of its own group, and those of
// the commonest group.
static struct error *count_beneath(const struct suspects *suspects,
                                   const struct candidate *candidate, uint64_t *nested,
                                   uint64_t *commonest)
{
    const struct own_code *code = &suspects->code;
    AUTO_FREE uint64_t *counts = ALLOCATED(calloc(code->type_count + 1, sizeof(*counts)));
    uint64_t enough = candidate->instances.count + LEAST_NESTED;
    *commonest = 0;
    vector_each (instance, &candidate->instances) {
        each_unclaimed (at, suspects, *instance) {
            *commonest = max_u64(*commonest, ++counts[facts_of(suspects, at)->group]);
            if (counts[candidate->group] >= enough)
                break;
        }
    }
    *nested = counts[candidate->group] - candidate->instances.count;
    return NULL;
}

static uint64_t items_of_owners(uint64_t count)
{
    return count > UINT32_MAX / ITEMS_TO_OWNERS
               ? UINT64_MAX
               : count * max_u64(LEAST_ITEMS_EACH, count * ITEMS_TO_OWNERS);
}

// This leaves only the owners among the candidate's instances.
static struct error *keep_owners(const struct suspects *suspects, struct candidate *candidate)
{
    const struct retention *retention = suspects->retention;
    positions *instances = &candidate->instances;
    uint64_t nested = 0;
    uint64_t commonest = 0;
    if (instances->count > 1) {
        TRY(count_beneath(suspects, candidate, &nested, &commonest));
        if (nested < LEAST_NESTED && commonest >= items_of_owners(instances->count))
            return NULL;
    }
    // An instance that dwarfs its fellows is an owner by itself.
    instances->count = 0;
    uint64_t largest = retained_at(retention, candidate->largest);
    if (!is_nearly_all(largest, candidate->retained) || largest < suspects->least)
        return NULL;
    TRY(vector_push(instances, candidate->largest));
    nested = 0;
    if (suspects->code.types[candidate->group].live_count >= candidate->count + LEAST_NESTED)
        TRY(count_beneath(suspects, candidate, &nested, &commonest));
    instances->count = nested < LEAST_NESTED;
    return NULL;
}

// A field has those children of some owners that it leads to.
struct field {
    uint64_t offset;
    uint64_t retained;
    positions children;
    bool is_joint; // The field is one of several that hold the same items.
};

struct owner_fields {
    struct suspects *suspects;
    struct heap_object object; // This is the owner in hand.
    uint32_t position;
    VECTOR(struct field) all;
    struct map taken;  // A field has been found for each of these children.
    uint64_t indirect; // This counts the bytes of the children that no field refers to.
};

static void owner_fields_deinit(struct owner_fields *fields)
{
    vector_each (field, &fields->all)
        vector_deinit(&field->children);
    vector_deinit(&fields->all);
    map_deinit(&fields->taken);
}

static struct field *find_field_at(const struct owner_fields *fields, uint64_t offset)
{
    vector_each (field, &fields->all) {
        if (field->offset == offset)
            return field;
    }
    return NULL;
}

// Whatever an object refers to and dominates is its child.
static struct error *add_reference(void *context, struct reference reference)
{
    struct owner_fields *fields = context;
    const struct dominator_tree *tree = &fields->suspects->retention->tree;
    uint32_t node =
        reference.kind == EDGE_WEAK ? NO_NODE : node_at(fields->suspects->graph, reference.target);
    uint32_t child = node == NO_NODE ? TREE_TOP : tree->position[node];
    if (!is_beneath(tree, fields->position, child) || map_get(&fields->taken, child))
        return NULL;
    TRY(map_put(&fields->taken, child, fields));
    if (!find_field_at(fields, reference.offset))
        TRY(vector_push(&fields->all, (struct field){.offset = reference.offset}));
    struct field *field = find_field_at(fields, reference.offset);
    field->retained += retained_at(fields->suspects->retention, child);
    fields->indirect -= retained_at(fields->suspects->retention, child);
    return vector_push(&field->children, child);
}

static struct error *read_fields(struct owner_fields *fields, uint32_t position)
{
    const struct suspects *suspects = fields->suspects;
    fields->position = position;
    fields->indirect +=
        retained_at(suspects->retention, position) - size_at(suspects->retention, position);
    TRY(node_object(suspects->graph, suspects->retention->tree.node_at[position], &fields->object));
    return error_keep_fatal(
        object_read_references(suspects->heap, &fields->object, add_reference, fields));
}

// This gives the child in the middle, by weight, of those that no field of the owner in hand refers
// to.
static uint32_t find_indirect_child(const struct owner_fields *fields)
{
    const struct retention *retention = fields->suspects->retention;
    uint64_t total = 0;
    uint64_t passed = 0;
    each_child (child, &retention->tree, fields->position)
        total += map_get(&fields->taken, child) ? 0 : retained_at(retention, child);
    each_child (child, &retention->tree, fields->position) {
        passed += map_get(&fields->taken, child) ? 0 : retained_at(retention, child);
        if (2 * passed > total)
            return child;
    }
    return TREE_TOP;
}

static struct error *mark_field_on_path(struct owner_fields *fields, uint32_t node)
{
    struct heap *heap = fields->suspects->heap;
    uint32_t owner = fields->suspects->retention->tree.node_at[fields->position];
    const uint32_t *previous = fields->suspects->paths->previous;
    uint64_t offset;
    while (previous[node] != owner && !node_holder(fields->suspects->graph, previous[node]))
        node = previous[node];
    TRY(object_find_link(heap, &fields->object, node_address(fields->suspects->graph, node),
                         &offset));
    struct field *field = find_field_at(fields, offset);
    if (field)
        field->is_joint = true;
    return NULL;
}

// When an index and a list have the same items, neither dominates them. The referrers of one item
// lead to both fields.
static struct error *mark_joint_fields(struct owner_fields *fields)
{
    const struct dominator_tree *tree = &fields->suspects->retention->tree;
    const struct digraph *graph = &fields->suspects->graph->edges;
    uint32_t example = find_indirect_child(fields);
    unsigned referrers = 0;
    for (uint32_t at = fields->position + 1;
         example && at < subtree_end(tree, fields->position) && referrers < 2 * MOST_JOINT_FIELDS;
         at++) {
        each_edge (edge, graph, tree->node_at[at]) {
            if (graph->targets[edge] != tree->node_at[example] || at == example)
                continue;
            referrers++;
            TRY(mark_field_on_path(fields, tree->node_at[at]));
        }
    }
    return NULL;
}

// The name's text stays as it is unless a joint field is the program's own.
static struct error *name_joint_fields(struct owner_fields *fields, struct holder_name *name)
{
    AUTO_TEXT struct text names = {0};
    unsigned count = 0;
    vector_each (field, &fields->all) {
        AUTO_TEXT struct text one = {0};
        enum field_origin origin = FIELD_NONE;
        if (field->is_joint)
            TRY(suspects_append_field_name(fields->suspects, &fields->object, field->offset, &one,
                                           &origin));
        if (origin == FIELD_OWN)
            text_format(&names, "%s%s", count++ ? " and " : "", text_string(&one));
    }
    if (count > 0)
        *name = (struct holder_name){.text = ALLOCATED(text_keep(&names, &fields->suspects->arena)),
                                     .kind = HOLDER_FIELD,
                                     .is_shared = count == 1,
                                     .shares_items = count == 1};
    return NULL;
}

static struct error *claim_own_fields(struct owner_fields *fields, const struct site *outer)
{
    struct suspects *suspects = fields->suspects;
    vector_each (field, &fields->all) {
        AUTO_TEXT struct text name = {0};
        enum field_origin origin = FIELD_NONE;
        if (field->retained >= suspects->least && !field->is_joint)
            TRY(suspects_append_field_name(suspects, &fields->object, field->offset, &name,
                                           &origin));
        if (origin != FIELD_OWN)
            continue;
        struct site site = {
            .holder = {.text = ALLOCATED(text_keep(&name, &suspects->arena)), .kind = HOLDER_FIELD},
            .entries = &field->children,
            .depth = outer->depth + 1};
        TRY(claim_site(suspects, &site));
        // What the field's site has left is too small to look at again.
        vector_each (child, &field->children)
            TRY(map_put(&fields->taken, *child, field));
    }
    return NULL;
}

static struct error *claim_all(struct suspects *suspects, const struct holder_name *name,
                               const positions *entries)
{
    uint64_t left = 0;
    struct suspect *suspect;
    vector_each (entry, entries)
        left +=
            is_claimed(suspects, *entry) ? 0 : suspects_measure_unclaimed(suspects, *entry).bytes;
    if (left < suspects->least)
        return NULL;
    // What a holder shares stays apart from what it has alone, which emptying it would free.
    TRY(suspects_find(suspects, name, name->shares_items, &suspect));
    vector_each (entry, entries)
        TRY(suspect_claim(suspects, suspect, *entry));
    return NULL;
}

// What is under none of an owner's own fields stays with the field that holds the owner directly.
// Failing that, it goes by the fields that hold it jointly, or by the owner's type.
static struct error *claim_owners(struct suspects *suspects, const struct site *outer,
                                  const struct candidate *candidate)
{
    const struct retention *retention = suspects->retention;
    CLEANUP(owner_fields_deinit) struct owner_fields fields = {.suspects = suspects};
    AUTO_VECTOR positions rest = {0};
    vector_each (instance, &candidate->instances) {
        if (*instance != candidate->largest)
            TRY(read_fields(&fields, *instance));
    }
    TRY(read_fields(&fields, candidate->largest));
    if (fields.indirect >= suspects->least &&
        fields.indirect * 100 >= candidate->retained * JOINT_SHARE)
        TRY(mark_joint_fields(&fields));
    TRY(claim_own_fields(&fields, outer));

    bool is_direct = !candidate->is_far && !outer->holder.is_shared;
    struct site site = {outer->holder, &rest, .is_covered = true, .depth = outer->depth + 1};
    if (candidate->is_far && !facts_of(suspects, candidate->largest)->is_internal)
        site.holder = holder_name_of_library(suspects, candidate->largest);
    if (!is_direct)
        TRY(name_joint_fields(&fields, &site.holder));
    vector_each (instance, &candidate->instances) {
        each_child (child, &retention->tree, *instance) {
            void *taker = map_get(&fields.taken, child);
            if ((!taker || taker == &fields) && !is_claimed(suspects, child))
                TRY(vector_push(&rest, child));
        }
    }
    TRY(claim_site(suspects, &site));
    return site.holder.text == outer->holder.text
               ? NULL
               : claim_all(suspects, &site.holder, &candidate->instances);
}

static struct error *claim_frontier(struct suspects *suspects, const struct site *site)
{
    CLEANUP(frontier_deinit) struct frontier frontier = {0};
    struct frontier_scan scan = {.suspects = suspects, .site = site, .frontier = &frontier};
    frontier.by_group = ALLOCATED(calloc(suspects->code.type_count + 1, sizeof(uint32_t)));
    TRY(scan_frontier(&scan));
    vector_each (candidate, &frontier.candidates) {
        const struct type_facts *facts = facts_of(suspects, candidate->largest);
        bool is_known = has_role(facts, LIBRARY_OWNER) && !facts->is_own;
        candidate->is_gathered =
            candidate->retained >= suspects->least &&
            (is_known ||
             (candidate->count > 1 && candidate->objects >= items_of_owners(candidate->count)));
        scan.gathers |= candidate->is_gathered;
    }
    if (scan.gathers)
        TRY(scan_frontier(&scan));
    vector_each (candidate, &frontier.candidates) {
        const struct type_facts *facts = facts_of(suspects, candidate->largest);
        if (candidate->retained < suspects->least)
            continue;
        if (has_role(facts, LIBRARY_OWNER) && !facts->is_own) {
            TRY(claim_site(suspects,
                           &(struct site){holder_name_of_library(suspects, candidate->largest),
                                          &candidate->instances, false, site->depth + 1}));
            continue;
        }
        TRY(keep_owners(suspects, candidate));
        if (candidate->instances.count > 0)
            TRY(claim_owners(suspects, site, candidate));
    }
    return NULL;
}

// This says whether many of the object's children have one type, so that it holds them itself.
static struct error *has_items(const struct suspects *suspects, uint32_t position, bool *result)
{
    const struct retention *retention = suspects->retention;
    AUTO_FREE uint64_t *counts = ALLOCATED(calloc(suspects->code.type_count + 1, sizeof(*counts)));
    uint64_t in_items = 0;
    each_child (child, &retention->tree, position) {
        if (++counts[facts_of(suspects, child)->group] >= LEAST_ITEMS)
            in_items += retained_at(retention, child);
    }
    *result = in_items >= suspects->least;
    return NULL;
}

// A library's object may keep several things, each of which is emptied by itself.
static struct error *claim_parts(struct suspects *suspects, const struct holder_name *name,
                                 uint32_t position, unsigned depth)
{
    const struct retention *retention = suspects->retention;
    if (is_claimed(suspects, position) || retained_at(retention, position) < suspects->least ||
        suspects_measure_unclaimed(suspects, position).bytes < suspects->least)
        return NULL;
    const struct type_facts *facts = facts_of(suspects, position);
    bool is_whole = facts->is_internal || facts->is_own || depth == DEEPEST_SITE;
    if (!is_whole)
        TRY(has_items(suspects, position, &is_whole));
    if (!is_whole) {
        each_child (child, &retention->tree, position)
            TRY(claim_parts(suspects, name, child, depth + 1));
    }
    struct suspect *suspect;
    if (suspects_measure_unclaimed(suspects, position).bytes < suspects->least)
        return NULL;
    TRY(suspects_find(suspects, name, position, &suspect));
    return suspect_claim(suspects, suspect, position);
}

// This recurses no deeper than DEEPEST_SITE.
struct error *claim_site(struct suspects *suspects, const struct site *site)
{
    if (site->depth < DEEPEST_SITE)
        TRY(claim_frontier(suspects, site));
    if (site->is_covered)
        return NULL;
    if (site->holder.kind == HOLDER_LIBRARY && site->entries->count == 1)
        return claim_parts(suspects, &site->holder, site->entries->items[0], 0);
    return claim_all(suspects, &site->holder, site->entries);
}
