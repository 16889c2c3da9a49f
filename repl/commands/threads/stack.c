// The command `stack` shows the stack of one thread, or those of all, and can merge equal ones.

#include "core/modules/source_text.h"
#include "core/threads/groups.h"
#include "repl/commands/commands.h"
#include "repl/commands/threads/frame_variables.h"
#include "repl/commands/threads/thread_lists.h"
#include "repl/render/renderer.h"

enum {
    THREADS_IN_HEADING = 12
};

// A listing has what all rows of one stack share.
struct listing {
    struct call *call;
    const struct stack_group *group;
    bool is_merged;
    struct thread_texts threads;
    struct text heading;
};

static void listing_deinit(struct listing *listing)
{
    thread_texts_deinit(&listing->threads);
    text_deinit(&listing->heading);
}

static void append_source(const struct frame *frame, struct text *source)
{
    if (frame->file)
        text_format(source, "%s:%u", source_base_name(frame->file), frame->line);
    text_append(source, !frame->is_inlined ? "" : frame->file ? " (inlined)" : "(inlined)");
}

#define STACK_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                  \
    PUBLIC(thread, CELL_UNSIGNED, COLUMN_HIDDEN)                                                   \
    PUBLIC(frame, CELL_UNSIGNED, 0)                                                                \
    PUBLIC(address, CELL_ADDRESS, COLUMN_HIDDEN)                                                   \
    FOR_PEOPLE(shown_address, "address", CELL_ADDRESS, COLUMN_OPTIONAL)                            \
    PUBLIC(function, CELL_TEXT, COLUMN_HIDDEN)                                                     \
    FOR_PEOPLE(shown_function, "function", CELL_TEXT, COLUMN_NAMES_MEMBER)                         \
    PUBLIC(module, CELL_TEXT, COLUMN_OPTIONAL | COLUMN_NAMES_MODULE | COLUMN_EXPENDABLE)           \
    PUBLIC(file, CELL_TEXT, COLUMN_HIDDEN)                                                         \
    PUBLIC(line, CELL_UNSIGNED, COLUMN_HIDDEN)                                                     \
    PUBLIC(offset, CELL_UNSIGNED, COLUMN_HIDDEN | COLUMN_HEX)                                      \
    PUBLIC(stack_pointer, CELL_ADDRESS, COLUMN_HIDDEN)                                             \
    PUBLIC(inlined, CELL_BOOL, COLUMN_HIDDEN)                                                      \
    PUBLIC(managed, CELL_BOOL, COLUMN_HIDDEN)                                                      \
    PUBLIC(count, CELL_COUNT, COLUMN_HIDDEN)                                                       \
    PUBLIC(threads, CELL_TEXT, COLUMN_HIDDEN)                                                      \
    FOR_PEOPLE(shown_source, "source", CELL_TEXT, COLUMN_OPTIONAL | COLUMN_SHRINKS)                \
    FOR_PEOPLE(shown_heading, "heading", CELL_TEXT, COLUMN_HEADING)                                \
    SECRET(thread_name, CELL_TEXT, COLUMN_HIDDEN)                                                  \
    PUBLIC(virtual, CELL_BOOL, COLUMN_HIDDEN)                                                      \
    PUBLIC(parameters, CELL_TEXT, COLUMN_HIDDEN)                                                   \
    PUBLIC(module_offset, CELL_UNSIGNED, COLUMN_HIDDEN | COLUMN_HEX)                               \
    PUBLIC(folded, CELL_COUNT, COLUMN_HIDDEN)                                                      \
    SECRET(thread_names, CELL_LINES, COLUMN_HIDDEN)                                                \
    SECRET(variables, CELL_LINES, COLUMN_OPTIONAL)                                                 \
    PUBLIC(innermost_own, CELL_BOOL, COLUMN_HIDDEN)
DEFINE_ROW(stack_row, STACK_COLUMNS);

// A fold has a row of its own, which stands for `folded` frames from this one on.
static struct error *emit_frame(const struct listing *listing, size_t index, const char *fold,
                                uint64_t folded)
{
    static const struct frame none = {0};
    struct call *call = listing->call;
    const struct stack_group *group = listing->group;
    const struct any_thread *first = *group->threads.items;
    const struct frame *frame = fold ? &none : &group->trace.frames.items[index];
    uint64_t position = group->positions.items[index];
    AUTO_TEXT struct text source = {0};
    AUTO_TEXT struct text function = {0};
    AUTO_TEXT struct text variables = {0};
    append_source(frame, &source);
    if (fold)
        text_append(&function, fold);
    else
        text_append_function(&function, frame);
    if (frame->parameters && call_option(call, "parameters"))
        text_append(&function, frame->parameters);
    if (!fold)
        TRY(call_append_variables(call, first, position, &variables));
    bool address_tells = !frame->is_interpreted || !call_option(call, "managed");
    return emit(
        call, stack_row, .thread = cell_unsigned(first->id), .frame = cell_unsigned(position),
        .address = cell_if(frame->address, cell_address(frame->address)),
        .shown_address = cell_if(frame->address && address_tells, cell_address(frame->address)),
        .function = cell_text(fold ? fold : frame->function),
        .shown_function = cell_text(function.data), .module = cell_text(frame->module),
        .file = cell_text(frame->file), .line = cell_if(frame->file, cell_unsigned(frame->line)),
        .offset = cell_if(frame->function && !frame->is_inlined && frame->address,
                          cell_unsigned(frame->offset)),
        .stack_pointer = cell_if(!fold && frame->stack_pointer, cell_address(frame->stack_pointer)),
        .inlined = cell_bool(frame->is_inlined), .managed = cell_bool(frame->is_managed),
        .count = cell_count(group->threads.count),
        .threads = cell_if(listing->is_merged, cell_text(listing->threads.ids.data)),
        .shown_source = cell_text(text_string(&source)),
        .shown_heading = cell_text(listing->heading.data), .thread_name = cell_text(first->name),
        .virtual = cell_bool(first->is_virtual), .parameters = cell_text(frame->parameters),
        .module_offset = cell_if(frame->module_start && frame->address,
                                 cell_unsigned(frame->address - frame->module_start)),
        .folded = cell_if(fold, cell_count(folded)),
        .thread_names =
            cell_if(listing->is_merged && index == 0, cell_lines(listing->threads.names.data)),
        .variables = cell_lines(variables.data), .innermost_own = cell_bool(frame == group->own));
}

static void append_heading(struct listing *listing)
{
    const struct stack_group *group = listing->group;
    const struct any_thread *first = *group->threads.items;
    struct text *heading = &listing->heading;
    if (group->threads.count > 1) {
        text_append_grouped(heading, group->threads.count);
        text_format(heading, " threads: %s", text_string(&listing->threads.for_people));
        return;
    }
    text_append_any_thread(heading, first);
    if (!first->partner)
        return;
    text_append(heading, first->is_virtual ? ", mounted on " : ", carrying ");
    text_append_any_thread(heading, first->partner);
    if (first->managed.pinned_by)
        text_format(heading, ", pinned by %s", first->managed.pinned_by);
}

static struct error *emit_stack(struct call *call, const struct stack_group *group, bool is_merged)
{
    CLEANUP(listing_deinit)
    struct listing listing = {.call = call, .group = group, .is_merged = is_merged};
    thread_texts_fill(&listing.threads, group->threads.items, group->threads.count,
                      THREADS_IN_HEADING);
    append_heading(&listing);
    bool folds =
        call_option(call, "fold") || (call_is_read_by_people(call) && !call_option(call, "unfold"));
    for (size_t first = 0; first < group->trace.frames.count;) {
        struct fold fold =
            folds ? trace_find_fold(&group->trace, first) : (struct fold){1, 1, false};
        for (size_t i = 0; i < fold.shown; i++)
            TRY(emit_frame(&listing, first + i, NULL, 0));
        if (fold.length > fold.shown) {
            AUTO_TEXT struct text words = {0};
            trace_append_fold(&group->trace, first, fold, &words);
            TRY(emit_frame(&listing, first + fold.shown, text_string(&words),
                           fold.length - fold.shown));
        }
        first += fold.length;
    }
    return NULL;
}

static struct error *emit_groups(struct call *call, struct stack_view view,
                                 struct any_thread *const *threads, size_t count, bool is_merged)
{
    AUTO_GROUPS struct stack_groups groups = {.program = call->program, .view = view};
    for (size_t i = 0; i < count; i++)
        TRY(stack_groups_add(&groups, threads[i], &call->partial));
    stack_groups_sort(&groups);
    vector_each (group, &groups.all)
        TRY(emit_stack(call, *group, is_merged));
    return NULL;
}

#define OMITTED_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                \
    PUBLIC(virtual_threads, CELL_COUNT, COLUMN_HIDDEN)                                             \
    PUBLIC(summary, CELL_LINES, 0)
DEFINE_ROW(omitted_row, OMITTED_COLUMNS);

static const struct table omitted_table = {
    .name = "stack.omitted",
    COLUMNS(OMITTED_COLUMNS),
    .style = STYLE_BARE,
};

static struct error *say_omitted(struct call *call, const struct census *census,
                                 const struct partial *unlisted)
{
    struct output *output = call_secondary_output(call);
    AUTO_TEXT struct text summary = {0};
    if (!output || (census->parked.count == 0 && !is_partial(unlisted)))
        return NULL;
    text_append(&summary, "Virtual threads that are not mounted are left out: ");
    if (is_partial(unlisted))
        text_append(&summary, "at least ");
    text_append_grouped(&summary, census->parked.count);
    text_append(&summary, ". Add --virtual for them.\n");
    struct omitted_row row = {.virtual_threads =
                                  cell_if(!is_partial(unlisted), cell_count(census->parked.count)),
                              .summary = cell_lines(summary.data)};
    return render_single(output, &omitted_table, row.cells);
}

static struct error *choose_all(struct call *call, struct census *census, chosen_threads *chosen)
{
    bool with_virtual = call_option(call, "virtual");
    struct partial unlisted = {0};
    TRY(census_add_parked(census, with_virtual ? &call->partial : &unlisted));
    vector_each (thread, &census->all) {
        if (with_virtual || !(*thread)->is_virtual)
            TRY(vector_push(chosen, *thread));
    }
    return with_virtual ? NULL : say_omitted(call, census, &unlisted);
}

static struct error *check_options(const struct call *call)
{
    if (call_option(call, "all") && call_option(call, "thread"))
        return error_create(ERROR_USAGE, "--all and --thread exclude each other; give one");
    if (call_option(call, "fold") && call_option(call, "unfold"))
        return error_create(ERROR_USAGE, "--fold and --unfold exclude each other; give one");
    if (call_option(call, "group") &&
        (call_option(call, "arguments") || call_option(call, "locals")))
        return error_create(ERROR_USAGE,
                            "the threads of a group differ in their variables; use --all instead");
    return NULL;
}

static struct error *run_stack(struct call *call)
{
    const char *word = call_option(call, "thread");
    bool is_merged = call_option(call, "group");
    bool is_virtual = call_option(call, "virtual");
    struct stack_view view = {!is_virtual, call_option(call, "managed"), UINT64_MAX};
    AUTO_CENSUS struct census census = {0};
    AUTO_VECTOR chosen_threads chosen = {0};
    struct partial of_runtime = {0};
    TRY(check_options(call));
    TRY(call_word_number(call, 0, &view.limit));
    TRY(census_init(&census, call->program, &of_runtime));
    if (call_option(call, "all") || (!word && (is_merged || is_virtual)))
        TRY(choose_all(call, &census, &chosen));
    else
        TRY(call_choose_threads(call, &census, word, is_virtual, &chosen));
    if (view.limit == 0)
        return NULL;
    if (is_merged)
        return emit_groups(call, view, chosen.items, chosen.count, true);
    vector_each (thread, &chosen)
        TRY(emit_groups(call, view, thread, 1, false));
    return NULL;
}

const struct command command_stack = {
    .name = "stack",
    .operands = "[N]",
    .operand = OPERAND_WORD,
    .most_words = 1,
    .options =
        {
            {"all", NULL, "every thread", OPERAND_NONE},
            {"group", NULL, "every thread, with equal stacks merged and the commonest first",
             OPERAND_NONE},
            {"managed", NULL, "managed frames only", OPERAND_NONE},
            {"thread", "N|NAME", "this thread, or those that match, instead of the selected one",
             OPERAND_WORD},
            {"virtual", NULL, "also the virtual threads, each apart from its carrier",
             OPERAND_NONE},
            {"parameters", NULL, "with the methods' parameter lists", OPERAND_NONE},
            {"arguments", NULL, "with each frame's arguments", OPERAND_NONE},
            {"locals", NULL, "with each frame's local variables", OPERAND_NONE},
            {"fold", NULL, "fold recursion and runs of unnamed frames, as text does", OPERAND_NONE},
            {"unfold", NULL, "every frame, in text too", OPERAND_NONE},
        },
    .summary = "Native, managed and inlined frames, innermost first; at most N a thread",
    .help = "Stacks are equal if they show the same functions and lines; a frame without a line "
            "must be at the same address. address is null where a group's threads differ in it, "
            "and a group's first row has their names. A row that stands for others has their "
            "number in folded. The table stack.omitted counts the virtual threads that are left "
            "out.",
    .example = "stack --group",
    .table = {COLUMNS(STACK_COLUMNS)},
    .also_reads = READS_HEAP_DUMP,
    .run = run_stack,
};
