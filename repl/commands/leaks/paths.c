// These commands show why an object is alive: its paths from roots, and what refers to it.

#include <inttypes.h>

#include "core/heap/analysis/analyses.h"
#include "core/heap/analysis/path_tree.h"
#include "core/heap/graph/paths.h"
#include "core/heap/objects/links.h"
#include "repl/commands/commands.h"
#include "repl/commands/heap/heap.h"
#include "repl/commands/heap/loaders.h"

enum {
    LONGEST_UNFOLDED = 20, // A path of more steps than this is folded for people.
    REPEATS_SHOWN = 2,     // A folded path shows this many steps that are alike.
};

struct path_state {
    struct heap *heap;
    uint64_t target;
    struct paths *paths;
    uint64_t shown; // So many paths to this target have been shown.
    struct loader_list loaders;
};

// A fold counts the steps that are left out of a long path, and describes the last of them.
struct fold {
    struct map repeats; // The map counts the steps so far, by their type and field.
    struct arena arena;
    uint64_t steps;
    struct text via;
    const char *type;
};

static void fold_deinit(struct fold *fold)
{
    map_deinit(&fold->repeats);
    arena_deinit(&fold->arena);
    text_deinit(&fold->via);
}

static struct error *count_repeat(struct fold *fold, const struct heap_type *type, const char *via,
                                  bool *repeats)
{
    uint64_t key = hash_bytes(via, strcspn(via, "[")) ^ type->id;
    uint64_t *count = map_get(&fold->repeats, key);
    if (!count) {
        count = ALLOCATED(arena_new(&fold->arena, uint64_t, 1));
        TRY(map_put(&fold->repeats, key, count));
    }
    *repeats = ++*count > REPEATS_SHOWN;
    return NULL;
}

#define PATH_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                   \
    PUBLIC(step, CELL_INTEGER, COLUMN_OPTIONAL)                                                    \
    PUBLIC(address, CELL_ADDRESS, COLUMN_OPTIONAL)                                                 \
    PUBLIC(type, CELL_TEXT, COLUMN_LAST | COLUMN_NAMES_TYPE)                                       \
    SECRET(via, CELL_TEXT, COLUMN_NAMES_MEMBER)                                                    \
    PUBLIC(count, CELL_COUNT, COLUMN_OPTIONAL)                                                     \
    FOR_PEOPLE(shown_heading, "heading", CELL_TEXT, COLUMN_HEADING)                                \
    PUBLIC(kind, CELL_TEXT, COLUMN_HIDDEN)                                                         \
    PUBLIC(path, CELL_INTEGER, COLUMN_HIDDEN)                                                      \
    PUBLIC(target, CELL_ADDRESS, COLUMN_HIDDEN)                                                    \
    PUBLIC(type_id, CELL_ADDRESS, COLUMN_HIDDEN)
DEFINE_ROW(path_row, PATH_COLUMNS);

static struct error *emit_fold(struct call *call, struct fold *fold, const char *heading)
{
    if (fold->steps == 0)
        return NULL;
    AUTO_TEXT struct text via = {0};
    text_append(&via, "... ");
    text_append_grouped(&via, fold->steps);
    text_format(&via, " more like %s", text_string(&fold->via));
    fold->steps = 0;
    return emit(call, path_row, .type = cell_text(fold->type), .via = cell_text(text_string(&via)),
                .shown_heading = cell_text(heading));
}

static struct error *emit_route(struct call *call, const struct route *route)
{
    struct path_state *state = call->state;
    const uint64_t *objects = route->objects.items;
    const struct roots *roots;
    TRY(heap_roots(state->heap, &roots, &(struct partial){0}));
    size_t length = route->objects.count;
    bool may_fold = call_is_read_by_people(call) && length > LONGEST_UNFOLDED;
    CLEANUP(fold_deinit) struct fold fold = {0};
    AUTO_TEXT struct text via = {0};
    AUTO_TEXT struct text heading = {0};
    if (call->input || call_option(call, "all"))
        text_format(&heading, "Path %" PRIu64 " to 0x%" PRIx64, state->shown + 1, state->target);
    if (objects[length - 1] != state->target)
        text_append(&heading, ", as far as an object of an earlier one");
    for (size_t step = 0; step < length; step++) {
        struct heap_object object;
        const char *type;
        bool repeats = false;
        text_truncate(&via, 0);
        TRY(progress_check(&call->session->progress));
        if (step == 0)
            text_append(&via, route->root_name);
        else
            TRY(step_append_via(state->heap, roots, objects[step - 1], objects[step], &via));
        TRY(heap_read_object(state->heap, objects[step], &object));
        TRY(heap_type_name(state->heap, object.type, &type));
        if (may_fold && step + 1 < length)
            TRY(count_repeat(&fold, object.type, text_string(&via), &repeats));
        if (repeats) {
            fold.steps++;
            fold.type = type;
            text_truncate(&fold.via, 0);
            text_append(&fold.via, text_string(&via));
            continue;
        }
        TRY(emit_fold(call, &fold, text_string(&heading)));
        TRY(emit(call, path_row, .step = cell_integer((int64_t)step),
                 .address = cell_address(object.address), .type = cell_text(type),
                 .via = cell_text(text_string(&via)),
                 .shown_heading = cell_text(text_string(&heading)),
                 .kind = cell_text(root_kind_name(route->kind)),
                 .path = cell_integer((int64_t)state->shown), .target = cell_address(state->target),
                 .type_id = cell_address(object.type->id)));
    }
    state->shown++;
    return NULL;
}

static struct error *emit_path(void *context, const struct path *path)
{
    struct call *call = context;
    const struct path_state *state = call->state;
    AUTO_ROUTE struct route route = {0};
    TRY(path_route(state->paths->graph, path, &route));
    return emit_route(call, &route);
}

static struct error *start_path(struct call *call)
{
    struct path_state *state = call->state;
    bool has_address = call->input || call->words.count > 0;
    if (call_option(call, "subtypes") && !call_option(call, "type"))
        return call_misused(call, "--subtypes goes with --type");
    if (!has_address && !call_option(call, "type"))
        return call_misused(call, "path needs an address, or --type");
    if (call_option(call, "type") && (has_address || call_option(call, "all")))
        return call_misused(call, "--type goes with neither an address nor --all");
    if ((call_option(call, "merge") || call_option(call, "no-stacks")) && !call_option(call, "all"))
        return call_misused(call, "--merge and --no-stacks go with --all");
    if (call_option(call, "no-stacks"))
        call->table.if_empty = "No root but a stack reaches the object.";
    TRY(program_heap(call->program, &state->heap));
    bool needs_graph = call->input || call_option(call, "all");
    return needs_graph ? heap_paths(state->heap, &state->paths, &call->partial) : NULL;
}

static struct error *run_path(struct call *call, uint64_t address)
{
    struct path_state *state = call->state;
    uint32_t node;
    TRY(call_follow_to_keeper(call, &state->loaders, &address));
    state->target = address;
    state->shown = 0;
    if (!state->paths) {
        AUTO_ROUTE struct route route = {0};
        TRY(heap_first_route(state->heap, address, &route, &call->partial));
        if (route.objects.count > 0)
            return emit_route(call, &route);
        TRY(heap_paths(state->heap, &state->paths, &call->partial));
    }
    TRY(node_of_object(state->paths->graph, address, &node));
    if (call_option(call, "all"))
        return paths_each_to(
            state->paths, node,
            &(struct path_choice){call_option(call, "no-stacks"), call_option(call, "merge")},
            emit_path, call);
    AUTO_PATH struct path path = {0};
    TRY(node_path(state->paths, node, &path));
    return path.holder ? emit_path(call, &path) : NULL;
}

static struct error *emit_merged_step(void *context, const struct merged_step *step)
{
    struct call *call = context;
    const struct path_state *state = call->state;
    const char *type;
    AUTO_TEXT struct text via = {0};
    TRY(heap_type_name(state->heap, step->example.type, &type));
    text_repeat(&via, ' ', call_is_read_by_people(call) ? 2 * step->depth : 0);
    text_append(&via, step->via);
    return emit(call, path_row, .step = cell_integer(step->depth),
                .address = cell_address(step->example.address), .type = cell_text(type),
                .via = cell_text(text_string(&via)), .count = cell_count(step->count),
                .shown_heading = cell_text(""),
                .kind = cell_text(root_kind_name(step->holder->kind)),
                .type_id = cell_address(step->example.type->id));
}

static struct error *run_merged_paths(struct call *call)
{
    const struct path_state *state = call->state;
    struct object_filter filter = {.type_glob = call_option(call, "type"),
                                   .with_subtypes = call_option(call, "subtypes"),
                                   .liveness = ONLY_LIVE};
    call->table.if_empty =
        "No live object matches; --type must match the whole name, as in --type '*Order*'.";
    return heap_merge_paths(state->heap, &filter, emit_merged_step, call, &call->partial);
}

static void release_path(struct call *call)
{
    struct path_state *state = call->state;
    loader_list_deinit(&state->loaders);
}

const struct command command_path = {
    .name = "path",
    .operands = "[ADDR]",
    .operand = OPERAND_ADDRESS,
    .most_words = 1,
    .options =
        {
            {"all", NULL, "a path from each root that reaches the object", OPERAND_NONE},
            {"merge", NULL, "with --all, end each path where it joins an earlier one",
             OPERAND_NONE},
            {"no-stacks", NULL, "with --all, leave out the roots on stacks", OPERAND_NONE},
            {"type", "GLOB", "the paths of all live objects of these types, as one tree",
             OPERAND_HEAP_TYPE},
            SUBTYPES_OPTION,
        },
    .summary = "The chain of references that best explains why an object is alive",
    .help =
        "At step 0, via names the root; after that, the field or index that leads to the row's "
        "object. The path avoids lists of peers, requests in flight, stacks, soft references and "
        "possible roots, each more than the one before, and is otherwise the shortest. "
        "Garbage gives no rows. Text folds the repeats of a long list. With --type, step is the "
        "depth in the tree, address is an example, and count is how many of the objects are "
        "reached that way.",
    .example = "objects --type System.String --live | head 1 | path",
    .table =
        {
            COLUMNS(PATH_COLUMNS),
            .lists_objects = true,
            .top = 100,
            .if_empty = "No root reaches the object: it is garbage that has yet to be collected.",
        },
    .state_size = sizeof(struct path_state),
    .start = start_path,
    .release = release_path,
    .pause = PAUSE_AT_REST,
    .also_reads = READS_HEAP_DUMP,
    .run = run_merged_paths,
    .run_at = run_path,
};

struct referrer {
    struct call *call;
    struct heap_object object;
    uint64_t links;
};

#define REFERRERS_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                              \
    PUBLIC(step, CELL_INTEGER, COLUMN_HIDDEN)                                                      \
    PUBLIC(address, CELL_ADDRESS, COLUMN_OPTIONAL)                                                 \
    PUBLIC(type, CELL_TEXT, COLUMN_OPTIONAL | COLUMN_LAST | COLUMN_NAMES_TYPE)                     \
    SECRET(via, CELL_TEXT, COLUMN_NAMES_MEMBER)                                                    \
    PUBLIC(live, CELL_BOOL, COLUMN_OPTIONAL)                                                       \
    PUBLIC(target, CELL_ADDRESS, COLUMN_HIDDEN)                                                    \
    PUBLIC(type_id, CELL_ADDRESS, COLUMN_HIDDEN)
DEFINE_ROW(referrers_row, REFERRERS_COLUMNS);

static struct error *emit_link(void *context, uint64_t offset)
{
    struct referrer *referrer = context;
    const struct path_state *state = referrer->call->state;
    struct heap *heap = state->heap;
    const struct heap_object *object = &referrer->object;
    const char *type;
    AUTO_TEXT struct text via = {0};
    TRY(heap_type_name(heap, object->type, &type));
    TRY(object_append_link(heap, object, offset, &via));
    referrer->links++;
    return emit(referrer->call, referrers_row, .step = cell_integer(1),
                .address = cell_address(object->address), .type = cell_text(type),
                .via = cell_text(text_string(&via)),
                .live = cell_bool(
                    node_is_live(state->paths, node_at(state->paths->graph, object->address))),
                .target = cell_address(state->target), .type_id = cell_address(object->type->id));
}

static struct error *start_referrers(struct call *call)
{
    struct path_state *state = call->state;
    TRY(program_heap(call->program, &state->heap));
    return heap_paths(state->heap, &state->paths, &call->partial);
}

static struct error *run_referrers(struct call *call, uint64_t address)
{
    struct path_state *state = call->state;
    struct heap *heap = state->heap;
    const struct digraph *graph = &state->paths->graph->edges;
    uint32_t node;
    TRY(node_of_object(state->paths->graph, address, &node));
    state->target = address;
    vector_each (root, &state->paths->graph->roots->all) {
        if (root->object == address && root->strength != EDGE_DEPENDENT)
            TRY(emit(call, referrers_row, .step = cell_integer(0), .via = cell_text(root->name),
                     .target = cell_address(address)));
    }
    for (uint32_t source = digraph_next_source(graph, node, 0); source < graph->first_root;
         source = digraph_next_source(graph, node, source + 1)) {
        struct referrer referrer = {.call = call};
        TRY(node_object(state->paths->graph, source, &referrer.object));
        TRY(object_each_link(heap, &referrer.object, address, emit_link, &referrer));
        // An edge to itself that is in no slot only fills a place in the graph.
        if (referrer.links == 0 && source != node)
            TRY(emit_link(&referrer, DEPENDENT_LINK));
    }
    return NULL;
}

const struct command command_referrers = {
    .name = "referrers",
    .operands = "ADDR",
    .operand = OPERAND_ADDRESS,
    .most_words = 1,
    .summary = "The roots and objects that refer to an object",
    .help = "A root, weak or not, has step 0 and its name in via. An object has step 1 and the "
            "field or index in via; live is false if it is garbage itself.",
    .example = "objects --type System.String --live | head 1 | referrers",
    .table =
        {
            COLUMNS(REFERRERS_COLUMNS),
            .lists_objects = true,
            .top = 100,
            .if_empty = "Nothing refers to the object.",
        },
    .state_size = sizeof(struct path_state),
    .start = start_referrers,
    .pause = PAUSE_AT_REST,
    .also_reads = READS_HEAP_DUMP,
    .run_at = run_referrers,
};
