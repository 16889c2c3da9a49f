// These commands show the contents of one object, and static fields.

#include <inttypes.h>

#include "core/heap/walk/index.h"
#include "core/stack/thread_label.h"
#include "repl/commands/commands.h"
#include "repl/commands/target/part_rows.h"

static struct error *describe_object(struct heap *heap, const struct heap_object *object,
                                     struct text *heading)
{
    const char *name;
    struct array_contents array;
    struct cell count;
    TRY(heap_type_name(heap, object->type, &name));
    TRY(object_array(heap, object, &array));
    TRY(error_keep_fatal(object_entries(heap, object, NULL, NULL, &count)));
    text_format(heading, "0x%" PRIx64 "  %s, ", object->address, name);
    text_append_size(heading, object->size);
    const char *generation = region_generation(heap_region_at(heap, object->address));
    if (generation)
        text_format(heading, " in %s", generation);
    if (array.element)
        text_format(heading, ", Length = %" PRIu64, array.length);
    if (count.kind != CELL_UNKNOWN)
        text_format(heading, ", Count = %" PRId64, count.integer);
    return text_check(heading);
}

static struct error *run_object(struct call *call, uint64_t address)
{
    struct heap *heap;
    struct heap_object object;
    AUTO_TEXT struct text heading = {0};
    TRY(program_heap(call->program, &heap));
    TRY(heap_object_at(heap, address, &object, &call->partial));
    TRY(describe_object(heap, &object, &heading));

    struct part_rows rows = {
        .call = call,
        .options.raw = call_option(call, "raw"),
        .depth = 1,
        .extra = {cell_address(address), cell_text(heading.data)},
    };
    TRY(call_option_number(call, "depth", &rows.depth));
    uint64_t count = 0;
    TRY(call_option_number(call, "skip", &rows.skip));
    TRY(call_option_number(call, "count", &count));
    rows.count = cell_if(call_option(call, "count"), cell_count(count));
    struct value reference = value_of_bits(&type_object, address);
    TRY(emit_parts(&rows, reference));
    if (rows.skip > 0 && rows.skip >= rows.seen)
        return error_create(ERROR_NOT_FOUND,
                            "0x%" PRIx64 " has only %" PRIu64 " elements or fields, so skip fewer",
                            address, rows.seen);
    if (rows.seen > 0)
        return NULL;
    // A string, a boxed number and an empty object have no parts, only themselves.
    rows.depth = 0;
    return emit_whole(&rows, reference);
}

#define OBJECT_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                 \
    PART_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE, 0, 0, COLUMN_SHRINKS | COLUMN_KEEPS_START)            \
    PUBLIC(target, CELL_ADDRESS, COLUMN_HIDDEN)                                                    \
    FOR_PEOPLE(shown_heading, "heading", CELL_TEXT, COLUMN_HEADING)

const struct command command_object = {
    .name = "object",
    .operands = "ADDR",
    .operand = OPERAND_ADDRESS,
    .most_words = 1,
    .options =
        {
            {"depth", "N", "open structures and follow references N levels deep (1)", OPERAND_WORD},
            {"raw", NULL, "a collection's or a string's own fields instead of its contents",
             OPERAND_NONE},
            {"skip", "N", "leave out the first N elements or fields", OPERAND_WORD},
            {"count", "N", "at most N elements or fields", OPERAND_WORD},
        },
    .summary = "An object's fields; strings, arrays and collections by content",
    .help = "For a reference, type is that of the object that it refers to, and address is that "
            "object's, so `| object` follows it. target is the object being shown. One without "
            "parts, such as a string, gives one row with a null field. A last row without an "
            "offset, Method, Name, Target, Text or Value, says what a delegate, a type, a weak "
            "reference, a builder or a date stands for.",
    .example = "objects --type 'System.Collections.Generic.Dictionary<*>' | head 1 | object",
    .table =
        {
            COLUMNS(OBJECT_COLUMNS),
            .top = 100,
        },
    .pause = PAUSE_PREFER_REST,
    .also_reads = READS_HEAP_DUMP,
    .run_at = run_object,
};

struct static_rows {
    struct call *call;
    bool has_thread_statics;
    uint64_t thread; // This is the thread of the latest row.
    const char *thread_name;
};

// A thread that the dump lacks keeps the id that its runtime has for it.
static uint64_t outer_thread_id(const struct target *target, uint64_t own_id)
{
    uint64_t shown = target_shown_thread_id(target, own_id);
    return shown ? shown : own_id;
}

#define STATICS_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                \
    PUBLIC(name, CELL_TEXT, COLUMN_NAMES_MEMBER)                                                   \
    PUBLIC(type, CELL_TEXT, COLUMN_NAMES_TYPE)                                                     \
    SECRET(value, CELL_TEXT, COLUMN_HIDDEN)                                                        \
    FOR_PEOPLE(shown_value, "value", CELL_TEXT, COLUMN_SHRINKS | COLUMN_KEEPS_START)               \
    SECRET(number, CELL_INTEGER, COLUMN_HIDDEN)                                                    \
    PUBLIC(address, CELL_ADDRESS, COLUMN_HIDDEN)                                                   \
    PUBLIC(type_id, CELL_ADDRESS, COLUMN_HIDDEN)                                                   \
    PUBLIC(class, CELL_TEXT, COLUMN_HIDDEN)                                                        \
    PUBLIC(field, CELL_TEXT, COLUMN_HIDDEN)                                                        \
    PUBLIC(thread, CELL_UNSIGNED, COLUMN_OPTIONAL)                                                 \
    SECRET(thread_name, CELL_TEXT, COLUMN_OPTIONAL | COLUMN_SHRINKS)
DEFINE_ROW(statics_row, STATICS_COLUMNS);

static struct error *emit_static(void *context, const struct static_field *field)
{
    struct static_rows *rows = context;
    struct call *call = rows->call;
    AUTO_TEXT struct text name = {0};
    text_format(&name, "%s.%s", field->owner, field->name);
    const char *pattern = call_word(call, 0);
    if (pattern && !glob_match(pattern, text_string(&name)) && !glob_match(pattern, field->owner))
        return NULL;
    AUTO_TEXT struct text buffer = {0};
    struct display display;
    TRY(display_or_skip(call, field->value, &buffer, &display));
    rows->has_thread_statics |= field->per_thread;
    if (field->per_thread && !field->thread)
        display.value = display.for_people = cell_text("(one for each thread)");
    uint64_t thread = field->thread ? outer_thread_id(call->program->target, field->thread) : 0;
    if (thread != rows->thread)
        TRY(program_thread_name(call->program, thread, &rows->thread_name));
    rows->thread = thread;
    return emit(call, statics_row, .name = cell_text(name.data), .type = cell_text(display.type),
                .value = display.value, .shown_value = display.for_people, .number = display.number,
                .address = display.points_to, .type_id = display.type_id,
                .class = cell_text(field->owner), .field = cell_text(field->name),
                .thread = cell_if(thread, cell_unsigned(thread)),
                .thread_name = cell_text(rows->thread_name));
}

static struct error *run_statics(struct call *call)
{
    struct program *program = call->program;
    struct static_rows rows = {.call = call};
    TRY(program_call(program, "static fields", objects.statics, emit_static, &rows,
                     &call->partial));
    return rows.has_thread_statics && program_offers(program, objects.thread_statics)
               ? program->runtime.objects.thread_statics(program->instance, emit_static, &rows,
                                                         &call->partial)
               : NULL;
}

const struct command command_statics = {
    .name = "statics",
    .operands = "[GLOB]",
    .operand = OPERAND_HEAP_TYPE,
    .most_words = 1,
    .summary = "Static fields and their values, by class or by Class.Field",
    .help = "Expressions take the same names. Where the debug file does not name a class's fields, "
            "its references go by their offsets. A thread static has a row without a thread, and "
            "after all others one for each thread that has made room for it; an expression gives "
            "the selected thread's.",
    .example = "statics 'System.Console.*'",
    .table =
        {
            COLUMNS(STATICS_COLUMNS),
            .if_empty =
                "No static field matches; the pattern must match a whole name, as in '*Cache*'.",
        },
    .pause = PAUSE_PREFER_REST,
    .also_reads = READS_HEAP_DUMP,
    .run = run_statics,
};
