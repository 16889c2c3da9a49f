// These commands select a frame, show its source and its variables, and list the objects that a
// stack refers to.

#include "core/heap/graph/stack_roots.h"
#include "core/modules/source_text.h"
#include "core/stack/thread_label.h"
#include "repl/commands/commands.h"
#include "repl/commands/target/part_rows.h"
#include "repl/language/selection.h"

enum {
    LINES_AROUND = 3
};

static struct error *choose_frame(struct call *call, const char *word)
{
    const struct thread *thread;
    const struct selected_frame *current;
    struct selected_frame chosen;
    uint64_t position = 0;
    TRY(call_thread(call, &thread));
    if (string_equal_ignoring_case(word, "up") || string_equal_ignoring_case(word, "down")) {
        uint64_t steps = 1;
        TRY(call_word_number(call, 1, &steps));
        TRY(call_frame(call, &current));
        if (string_equal_ignoring_case(word, "down") && steps > current->position)
            return error_create(ERROR_NOT_FOUND, "frame 0 is the innermost");
        position = string_equal_ignoring_case(word, "up") ? current->position + steps
                                                          : current->position - steps;
    } else {
        TRY(call_word_number(call, 0, &position));
    }
    TRY(stack_select_frame(call->program, thread, position, &chosen));
    call->session->focus.frame = cell_unsigned(position);
    call_use_thread(call, NULL);
    return NULL;
}

static void append_listing(struct bytes source, unsigned line, struct text *listing)
{
    for (unsigned number = line - (unsigned)min_u64(line - 1, LINES_AROUND);
         number <= line + LINES_AROUND; number++) {
        AUTO_TEXT struct text text = {0};
        if (source_append_line(source, number, &text))
            text_format(listing, "%s %4u  %s\n", number == line ? ">" : " ", number,
                        text_string(&text));
    }
}

#define FRAME_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                  \
    PUBLIC(thread, CELL_UNSIGNED, COLUMN_HIDDEN)                                                   \
    PUBLIC(frame, CELL_UNSIGNED, 0)                                                                \
    PUBLIC(address, CELL_ADDRESS, 0)                                                               \
    PUBLIC(function, CELL_TEXT, 0)                                                                 \
    PUBLIC(parameters, CELL_TEXT, COLUMN_OPTIONAL)                                                 \
    PUBLIC(module, CELL_TEXT, COLUMN_OPTIONAL)                                                     \
    PUBLIC(file, CELL_TEXT, COLUMN_OPTIONAL)                                                       \
    PUBLIC(line, CELL_UNSIGNED, COLUMN_OPTIONAL)                                                   \
    SECRET(text, CELL_TEXT, COLUMN_HIDDEN)                                                         \
    FOR_PEOPLE(shown_source, "source", CELL_LINES, COLUMN_OPTIONAL)                                \
    SECRET(thread_name, CELL_TEXT, COLUMN_HIDDEN)
DEFINE_ROW(frame_row, FRAME_COLUMNS);

static struct error *run_frame(struct call *call)
{
    const struct selected_frame *selected;
    const struct thread *thread;
    if (call_word(call, 0))
        TRY(choose_frame(call, call_word(call, 0)));
    TRY(call_thread(call, &thread));
    TRY(call_frame(call, &selected));
    const char *thread_name;
    TRY(program_thread_name(call->program, thread->id, &thread_name));
    const struct frame *frame = &selected->frame;
    struct bytes source = source_find_for(call->program->modules, frame->file, frame->function);
    AUTO_TEXT struct text text = {0};
    AUTO_TEXT struct text listing = {0};
    bool has_text = source_append_line(source, frame->line, &text);
    if (has_text)
        append_listing(source, frame->line, &listing);
    return emit(call, frame_row, .thread = cell_unsigned(thread->id),
                .frame = cell_unsigned(selected->position),
                .address = cell_if(frame->address, cell_address(frame->address)),
                .function = cell_text(frame->function), .parameters = cell_text(frame->parameters),
                .module = cell_text(frame->module), .file = cell_text(frame->file),
                .line = cell_if(frame->file, cell_unsigned(frame->line)),
                .text = cell_if(has_text, cell_text(text_string(&text))),
                .shown_source = cell_lines(listing.data), .thread_name = cell_text(thread_name));
}

const struct command command_frame = {
    .name = "frame",
    .operands = "[N|up|down]",
    .operand = OPERAND_WORD,
    .most_words = 2,
    .summary = "Select the frame for locals, registers and expressions, and show its source",
    .help =
        "N is as in `stack`. After a crash the frame that faulted is selected. A source file is "
        "looked for as binaries are, and is shown as it is now.",
    .example = "frame 1",
    .table =
        {
            COLUMNS(FRAME_COLUMNS),
            .style = STYLE_RECORD,
        },
    .also_reads = READS_HEAP_DUMP,
    .run = run_frame,
};

#define LOCALS_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                 \
    PUBLIC(name, CELL_TEXT, 0)                                                                     \
    PUBLIC(kind, CELL_TEXT, 0)                                                                     \
    PUBLIC(type, CELL_TEXT, COLUMN_NAMES_TYPE)                                                     \
    SECRET(value, CELL_TEXT, COLUMN_HIDDEN)                                                        \
    FOR_PEOPLE(shown_value, "value", CELL_TEXT, COLUMN_SHRINKS | COLUMN_KEEPS_START)               \
    SECRET(number, CELL_INTEGER, COLUMN_HIDDEN)                                                    \
    PUBLIC(address, CELL_ADDRESS, COLUMN_HIDDEN)                                                   \
    PUBLIC(optimised_out, CELL_BOOL, COLUMN_HIDDEN)
DEFINE_ROW(locals_row, LOCALS_COLUMNS);

static struct error *emit_local(void *context, const struct local *local)
{
    struct call *call = context;
    AUTO_TEXT struct text buffer = {0};
    struct display display;
    if (!local->is_argument && call_option(call, "arguments"))
        return NULL;
    if (local->problem)
        partial_add(&call->partial, 0, 0, "%s: %s", local->name, local->problem);
    TRY(display_or_skip(call, local->value, &buffer, &display));
    bool is_gone = local->value.storage == VALUE_UNKNOWN && !local->problem;
    return emit(call, locals_row, .name = cell_text(local->name),
                .kind = cell_text(local->is_argument ? "argument" : "local"),
                .type = cell_text(display.type), .value = display.value,
                .shown_value = is_gone ? cell_text("optimised out") : display.for_people,
                .number = display.number, .address = display.points_to,
                .optimised_out = cell_bool(is_gone));
}

static struct error *run_locals(struct call *call)
{
    const struct selected_frame *selected;
    TRY(call_frame(call, &selected));
    return selected_each_local(call->program, selected, emit_local, call);
}

const struct command command_locals = {
    .name = "locals",
    .options = {{"arguments", NULL, "the arguments only", OPERAND_NONE}},
    .summary = "The selected frame's arguments and local variables",
    .help = "Those of inner blocks come first. `print` takes them by name. They come from DWARF, "
            "from what CoreCLR's compiler recorded, or from an interpreted Java frame. Without a "
            "PDB or a LocalVariableTable, locals are named by their slots.",
    .example = "locals",
    .table =
        {
            COLUMNS(LOCALS_COLUMNS),
            .if_empty = "The function has no variables here.",
        },
    .also_reads = READS_HEAP_DUMP,
    .run = run_locals,
};

struct object_listing {
    struct call *call;
    struct heap *heap;
    const struct thread *thread;
    const char *thread_name;
};

#define STACKOBJECTS_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                           \
    PUBLIC(thread, CELL_UNSIGNED, COLUMN_HIDDEN)                                                   \
    PUBLIC(slot, CELL_ADDRESS, COLUMN_OPTIONAL)                                                    \
    PUBLIC(address, CELL_ADDRESS, 0)                                                               \
    PUBLIC(type, CELL_TEXT, COLUMN_NAMES_TYPE)                                                     \
    PUBLIC(type_id, CELL_ADDRESS, COLUMN_HIDDEN)                                                   \
    PUBLIC(size, CELL_SIZE, COLUMN_HIDDEN)                                                         \
    PUBLIC(function, CELL_TEXT, COLUMN_OPTIONAL | COLUMN_NAMES_MEMBER)                             \
    SECRET(value, CELL_TEXT, COLUMN_HIDDEN)                                                        \
    FOR_PEOPLE(shown_value, "value", CELL_TEXT,                                                    \
               COLUMN_OPTIONAL | COLUMN_SHRINKS | COLUMN_KEEPS_START)                              \
    PUBLIC(exact, CELL_BOOL, 0)                                                                    \
    SECRET(thread_name, CELL_TEXT, COLUMN_HIDDEN)
DEFINE_ROW(stackobjects_row, STACKOBJECTS_COLUMNS);

static struct error *emit_stack_object(void *context, const struct stack_reference *reference)
{
    const struct object_listing *listing = context;
    struct heap_object object;
    struct place place = {.name = reference->method};
    struct display display;
    const char *type;
    AUTO_TEXT struct text buffer = {0};
    TRY(heap_read_object(listing->heap, reference->object, &object));
    TRY(heap_type_name(listing->heap, object.type, &type));
    if (!place.name && reference->code)
        TRY(error_keep_fatal(program_place(listing->call->program, reference->code, &place)));
    TRY(display_or_skip(listing->call, value_of_bits(&type_object, object.address), &buffer,
                        &display));
    bool says_more =
        display.value.kind == CELL_TEXT && !string_starts_with(display.value.text, "0x");
    return emit(listing->call, stackobjects_row, .thread = cell_unsigned(listing->thread->id),
                .slot = cell_if(reference->slot, cell_address(reference->slot)),
                .address = cell_address(object.address), .type = cell_text(type),
                .type_id = cell_address(object.type->id), .size = cell_size(object.size),
                .function = cell_text(place.name), .value = cell_if(says_more, display.value),
                .shown_value = cell_if(says_more, display.for_people),
                .exact = cell_bool(!reference->is_possible),
                .thread_name = cell_text(listing->thread_name));
}

static struct error *run_stackobjects(struct call *call)
{
    struct object_listing listing = {.call = call};
    TRY(call_thread(call, &listing.thread));
    TRY(program_thread_name(call->program, listing.thread->id, &listing.thread_name));
    TRY(program_heap(call->program, &listing.heap));
    TRY(heap_require_linked(listing.heap, &call->partial));
    return thread_each_reference(listing.heap, listing.thread, emit_stack_object, &listing,
                                 &call->partial);
}

const struct command command_stackobjects = {
    .name = "stackobjects",
    .summary = "The objects that the selected thread's stack and registers refer to",
    .help = "Each is listed once, at the innermost place that has it; slot is null for a register. "
            "It is exact if the runtime's own maps list it; any other word may be stale.",
    .example = "stackobjects | head 3",
    .table =
        {
            COLUMNS(STACKOBJECTS_COLUMNS),
            .lists_objects = true,
        },
    .pause = PAUSE_PREFER_REST,
    .also_reads = READS_HEAP_DUMP,
    .run = run_stackobjects,
};
