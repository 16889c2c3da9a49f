// The command `exceptions` lists those that are on the heap, whether or not they were caught.

#include <inttypes.h>

#include "core/heap/analysis/exceptions.h"
#include "repl/commands/commands.h"
#include "repl/commands/threads/exceptions_row.h"

static struct error *emit_group(struct call *call, const struct exception_group *group)
{
    const struct frame *thrower = &group->site->thrower;
    const struct frame *own = &group->site->own;
    AUTO_TEXT struct text place = {0};
    if (own->function)
        text_append_frame(&place, own);
    return emit(call, exceptions_row, .count = cell_count(group->count),
                .type = cell_text(group->type), .message = cell_text(group->message),
                .function = cell_text(thrower->function), .file = cell_text(thrower->file),
                .line = cell_if(thrower->file, cell_unsigned(thrower->line)),
                .own_frame = cell_text(place.data), .address = cell_address(group->address));
}

static struct error *run_exceptions(struct call *call)
{
    struct heap *heap;
    CLEANUP(exception_census_deinit) struct exception_census census = {0};
    struct object_filter filter = {
        .type_glob = call_option(call, "type"),
        .liveness = call_option(call, "live") ? ONLY_LIVE : LIVE_OR_DEAD,
    };
    TRY(program_require(call->program, program_offers(call->program, code.exception_chain),
                        "exceptions"));
    TRY(program_heap(call->program, &heap));
    TRY(heap_require_linked(heap, &call->partial));
    TRY(exception_census_take(heap, filter, call_option(call, "all"), &census, &call->partial));
    if (census.left_out > 0)
        text_format(&call->note,
                    "The runtime made %" PRIu64 " more in advance, without a stack; --all lists "
                    "those too.",
                    census.left_out);
    vector_each (group, &census.groups)
        TRY(emit_group(call, *group));
    return NULL;
}

const struct command command_exceptions = {
    .name = "exceptions",
    .options =
        {
            {"type", "GLOB", "only those of these types", OPERAND_HEAP_TYPE},
            {"live", NULL, "only those that a root still reaches", OPERAND_NONE},
            {"all", NULL, "also those that the runtime made in advance", OPERAND_NONE},
            SPAN_OPTIONS,
            {"thread", "GLOB", "in a recording, only the threads of this name or id", OPERAND_WORD},
        },
    .summary = "The exceptions on the heap, caught ones included, with equal ones merged",
    .help = "function threw it, and own_frame is the innermost frame of the program's own code. "
            "Both are null if it recorded no stack, as when it was never thrown. Exceptions are "
            "merged if those, their type and their message are equal. address is one of them, for "
            "`exception`. One that was caught and dropped lasts only until a collection. In a "
            "recording, these are the exceptions that were thrown, and time is that of the first.",
    .example = "exceptions | head 5",
    .table =
        {
            COLUMNS(EXCEPTIONS_COLUMNS),
            .lists_objects = true,
            .if_empty = "No such exception is on the heap.",
        },
    .pause = PAUSE_AT_REST,
    .also_reads = READS_HEAP_DUMP,
    .run = run_exceptions,
    .on_recording = &recorded_exceptions,
};
