// These commands show how much objects retain: one by one, as a tree, and by type.

#include "core/heap/graph/retention.h"
#include "core/heap/analysis/analyses.h"
#include "core/heap/graph/stack_share.h"
#include "core/heap/suspects/leaks.h"
#include "core/profile/retained.h"
#include "repl/commands/code_choice.h"
#include "repl/commands/commands.h"
#include "repl/pages/flame_graph.h"

#define RETAINER_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                               \
    PUBLIC(address, CELL_ADDRESS, COLUMN_OPTIONAL)                                                 \
    PUBLIC(type, CELL_TEXT, COLUMN_LAST | COLUMN_NAMES_TYPE)                                       \
    PUBLIC(size, CELL_SIZE, 0)                                                                     \
    PUBLIC(retained, CELL_SIZE, 0)                                                                 \
    PUBLIC(count, CELL_COUNT, 0)                                                                   \
    SECRET(holder, CELL_TEXT, COLUMN_OPTIONAL | COLUMN_NAMES_MEMBER)                               \
    PUBLIC(type_id, CELL_ADDRESS, COLUMN_HIDDEN)                                                   \
    PUBLIC(on_stacks, CELL_SIZE, COLUMN_OPTIONAL)
DEFINE_ROW(retainer_row, RETAINER_COLUMNS);

struct retention_state {
    const struct retention *retention;
    struct stack_search on_stacks;
    positions to_draw;
    bool has_enough_rows; // A later stage has said so, but the drawing needs all of the input.
};

static const struct retention *retention_of(const struct call *call)
{
    return ((const struct retention_state *)call->state)->retention;
}

static struct error *start_retention(struct call *call)
{
    struct retention_state *state = call->state;
    struct heap *heap;
    TRY(program_heap(call->program, &heap));
    return heap_retention(heap, &state->retention, &call->partial);
}

static void release_retention(struct call *call)
{
    struct retention_state *state = call->state;
    stack_search_deinit(&state->on_stacks);
    vector_deinit(&state->to_draw);
}

static struct error *emit_retainer(struct call *call, uint32_t node, const char *holder)
{
    struct retention_state *state = call->state;
    const struct retention *retention = state->retention;
    uint32_t position = retention->tree.position[node];
    bool is_live = position != TREE_TOP;
    struct heap_object object;
    const char *type;
    TRY(node_object(retention->graph, node, &object));
    TRY(heap_type_name(retention->heap, object.type, &type));
    struct cell on_stacks = cell_size(0);
    if (is_live)
        TRY(stack_search_measure(&state->on_stacks, retention, position, &on_stacks));
    return emit(call, retainer_row, .address = cell_address(object.address),
                .type = cell_text(type), .size = cell_size(object.size),
                .retained = cell_size(is_live ? retained_at(retention, position) : 0),
                .count = cell_count(is_live ? retention->tree.extent[position] : 0),
                .holder = cell_text(holder), .type_id = cell_address(object.type->id),
                .on_stacks = on_stacks);
}

static struct error *run_retained(struct call *call, uint64_t address)
{
    const struct retention *retention = retention_of(call);
    uint32_t node;
    TRY(node_of_object(retention->graph, address, &node));
    return emit_retainer(call, node,
                         node_is_live(retention->paths, node) ? NULL : "(none: it is garbage)");
}

const struct command command_retained = {
    .name = "retained",
    .operands = "ADDR",
    .operand = OPERAND_ADDRESS,
    .most_words = 1,
    .summary = "The bytes that would be freed if nothing referred to an object",
    .help = "retained and count cover the object and all that is reached only through it. Garbage "
            "retains nothing. A possible root on a stack is ignored where any other root reaches "
            "the object. on_stacks is the part of retained that stacks also reach without passing "
            "the object, and that stays alive while running methods use it.",
    .example = "roots --kind static | retained | sort -retained | head 5",
    .table = {COLUMNS(RETAINER_COLUMNS), .lists_objects = true},
    .state_size = sizeof(struct retention_state),
    .start = start_retention,
    .release = release_retention,
    .pause = PAUSE_AT_REST,
    .also_reads = READS_HEAP_DUMP,
    .run_at = run_retained,
};

static struct error *emit_by_type(struct call *call, uint32_t position)
{
    const struct retention *retention = retention_of(call);
    AUTO_VECTOR type_retentions beneath = {0};
    if (position != TREE_TOP)
        TRY(retention_sum_by_type(retention, position, &beneath));
    const type_retentions *list = position == TREE_TOP ? &retention->by_type : &beneath;
    vector_each (total, list) {
        const char *type;
        TRY(heap_type_name(retention->heap, total->type, &type));
        TRY(emit(call, retainer_row, .type = cell_text(type), .size = cell_size(total->size),
                 .retained = cell_size(total->retained), .count = cell_count(total->count),
                 .type_id = cell_address(total->type->id)));
    }
    return NULL;
}

static int compare_positions(const void *left, const void *right)
{
    return compare_u64(*(const uint32_t *)left, *(const uint32_t *)right);
}

// An object that came twice, or that another of them retains, is drawn once.
static struct error *draw_dominators(struct call *call)
{
    struct retention_state *state = call->state;
    const char *path = call_option(call, "output");
    if (!path)
        return NULL;
    AUTO_PROFILE struct profile profile = {0};
    uint32_t drawn_until = 0;
    vector_sort(&state->to_draw, compare_positions);
    vector_each (position, &state->to_draw) {
        if (*position < drawn_until)
            continue;
        TRY(profile_add_retained(state->retention, *position, &profile, NULL));
        drawn_until = subtree_end(&state->retention->tree, *position);
    }
    struct flame_graph graph = {"Retained memory",
                                profile.nodes.count ? NULL : "There is no live object to draw.",
                                &call->partial,
                                call->program,
                                {.profile = &profile}};
    return flame_graph_write(&graph, call->session, path);
}

static struct error *emit_beneath(struct call *call, uint32_t position)
{
    if (call_option(call, "by"))
        return emit_by_type(call, position);
    const struct retention *retention = retention_of(call);
    AUTO_VECTOR retainers list = {0};
    struct code_choice choice = call_code_choice(call);
    const struct leaks *leaks;
    TRY(heap_leaks(retention->heap, &choice, &leaks, &call->partial));
    TRY(retention_list_retainers(retention, position, &list));
    vector_each (retainer, &list) {
        const char *holder = position == TREE_TOP ? "(shared)" : NULL;
        if (retainer->holder != NO_NODE)
            holder = node_holder(retention->graph, retainer->holder)->name;
        const struct suspect *suspect = leaks_find_claimant(leaks, retainer->position);
        if (suspect && !suspect->holder.shares_items)
            holder = suspect->holder.text;
        TRY(emit_retainer(call, retention->tree.node_at[retainer->position], holder));
    }
    return NULL;
}

static struct error *show_beneath(struct call *call, uint32_t position)
{
    struct retention_state *state = call->state;
    if (!call_option(call, "output"))
        return emit_beneath(call, position);
    TRY(vector_push(&state->to_draw, position));
    struct error *error = state->has_enough_rows ? NULL : emit_beneath(call, position);
    state->has_enough_rows |= error && error->code == ERROR_STOP;
    return error_ignore(error, ERROR_STOP);
}

static struct error *start_dominators(struct call *call)
{
    const char *by = call_option(call, "by");
    if (by && !string_equal_ignoring_case(by, "type"))
        return call_misused(call, "--by takes only `type`");
    if (call_option(call, "output"))
        TRY(flame_graph_check_path(call->session, call_option(call, "output")));
    call->table.lists_objects = !by;
    return start_retention(call);
}

static struct error *run_top_dominators(struct call *call)
{
    return show_beneath(call, TREE_TOP);
}

static struct error *run_dominators(struct call *call, uint64_t address)
{
    const struct retention *retention = retention_of(call);
    uint32_t node;
    TRY(node_of_object(retention->graph, address, &node));
    return node_is_live(retention->paths, node) ? show_beneath(call, retention->tree.position[node])
                                                : NULL;
}

const struct command command_dominators = {
    .name = "dominators",
    .operands = "[ADDR]",
    .operand = OPERAND_ADDRESS,
    .most_words = 1,
    .options = {{"by", "type", "all that is retained, at any depth, summed by type", OPERAND_WORD},
                {"output", "FILE", "also draw all of it as one flame graph, in .html or .svg",
                 OPERAND_FILE},
                CODE_CHOICE_OPTIONS},
    .summary = "The objects that retain the most, or what one object retains",
    .help =
        "Without an address, the objects that no other object retains, and with one, those "
        "that it retains directly, so `| dominators` goes a level down. holder is as in `leaks` "
        "for what that lists, and otherwise the root that holds the object, or "
        "\"(shared)\" if several do. "
        "With --by type, count and size are those of the instances, and an instance that "
        "another retains adds to retained only once. on_stacks is as for `retained`, and unknown "
        "with --by type.",
    .example = "dominators | head 3 | dominators",
    .table = {COLUMNS(RETAINER_COLUMNS), .top = 25, .if_empty = "The object retains no other."},
    .state_size = sizeof(struct retention_state),
    .start = start_dominators,
    .finish = draw_dominators,
    .release = release_retention,
    .pause = PAUSE_AT_REST,
    .also_reads = READS_HEAP_DUMP,
    .run = run_top_dominators,
    .run_at = run_dominators,
};
