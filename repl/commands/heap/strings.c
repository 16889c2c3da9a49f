// The command `strings` lists the strings that the heap has more than once.

#include "core/heap/analysis/duplicates.h"
#include "repl/commands/commands.h"

enum {
    LONGEST_SHOWN = 200
};

#define STRINGS_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                \
    PUBLIC(wasted, CELL_SIZE, 0)                                                                   \
    PUBLIC(count, CELL_COUNT, 0)                                                                   \
    PUBLIC(size, CELL_SIZE, 0)                                                                     \
    PUBLIC(address, CELL_ADDRESS, 0)                                                               \
    SECRET(value, CELL_TEXT, COLUMN_SHRINKS)                                                       \
    PUBLIC(length, CELL_COUNT, COLUMN_HIDDEN)
DEFINE_ROW(strings_row, STRINGS_COLUMNS);

static struct error *emit_duplicate(struct call *call, struct heap *heap,
                                    const struct duplicate *duplicate)
{
    struct heap_object object;
    struct string_contents contents;
    AUTO_TEXT struct text value = {0};
    TRY(heap_read_object(heap, duplicate->address, &object));
    TRY(object_string(heap, &object, &contents));
    text_append_char(&value, '"');
    TRY(string_append(heap, &contents, LONGEST_SHOWN, '"', &value));
    text_append(&value, contents.length > LONGEST_SHOWN ? "\"..." : "\"");
    TRY(text_check(&value));
    return emit(call, strings_row, .wasted = cell_size(duplicate->wasted),
                .count = cell_count(duplicate->count), .size = cell_size(duplicate->size),
                .address = cell_address(duplicate->address), .value = cell_text(value.data),
                .length = cell_count(contents.length));
}

static struct error *run_strings(struct call *call)
{
    struct heap *heap;
    AUTO_VECTOR duplicates found = {0};
    TRY(program_heap(call->program, &heap));
    TRY(heap_find_duplicates(heap, call_option(call, "live") ? ONLY_LIVE : LIVE_OR_DEAD, &found,
                             &call->partial));
    uint64_t wasted = 0;
    vector_each (duplicate, &found)
        wasted += duplicate->wasted;
    if (found.count > 1) {
        text_append(&call->note, "Copies waste ");
        text_append_size(&call->note, wasted);
        text_append(&call->note, " in all.");
    }
    vector_each (duplicate, &found)
        TRY(emit_duplicate(call, heap, duplicate));
    return NULL;
}

const struct command command_strings = {
    .name = "strings",
    .options = {{"live", NULL, "only strings that a root keeps alive", OPERAND_NONE}},
    .summary = "Strings that the heap has more than once, the most bytes wasted first",
    .help = "wasted is the size of all copies but one, and address is the first copy. Strings are "
            "compared whole, though value shows only the start of a long one.",
    .example = "strings --live | head 5",
    .table =
        {
            COLUMNS(STRINGS_COLUMNS),
            .lists_objects = true,
            .top = 25,
            .if_empty = "No string is there twice.",
        },
    .pause = PAUSE_AT_REST,
    .also_reads = READS_HEAP_DUMP,
    .run = run_strings,
};
