#include "repl/session/overview.h"

#include <inttypes.h>

#include "core/events/excerpt.h"
#include "core/events/instants.h"
#include "core/heap/walk/heap.h"
#include "core/stack/fault.h"
#include "core/target/own_file.h"
#include "core/target/system.h"
#include "repl/render/renderer.h"

#define OVERVIEW_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                               \
    PUBLIC(process, CELL_TEXT, 0)                                                                  \
    PUBLIC(runtime, CELL_TEXT, 0)                                                                  \
    PUBLIC(heap, CELL_TEXT, COLUMN_OPTIONAL)                                                       \
    PUBLIC(recorded, CELL_TEXT, COLUMN_OPTIONAL)                                                   \
    SECRET(stopped, CELL_TEXT, COLUMN_OPTIONAL)                                                    \
    PUBLIC(lacks, CELL_LINES, COLUMN_OPTIONAL)                                                     \
    PUBLIC(next, CELL_TEXT, 0)
DEFINE_ROW(overview_row, OVERVIEW_COLUMNS);

static const struct table overview_table = {
    .name = "overview",
    COLUMNS(OVERVIEW_COLUMNS),
    .style = STYLE_RECORD,
};

static struct error *add_lack(struct text *lines, struct error *lack)
{
    if (error_is_fatal(lack) || !lack)
        return lack;
    text_format(lines, "%s\n", lack->message);
    error_destroy(lack);
    return NULL;
}

struct unreadable_modules {
    struct text *lines;
    size_t count;
};

static struct error *note_unreadable_module(void *context, const struct managed_module *module)
{
    struct unreadable_modules *unreadable = context;
    if (module->problem && unreadable->count++ == 0)
        text_format(unreadable->lines, "%s\n", module->problem->message);
    return NULL;
}

static struct error *list_unreadable_modules(struct program *program, struct text *lines)
{
    struct unreadable_modules unreadable = {.lines = lines};
    if (program_offers(program, code.modules))
        TRY(add_lack(lines, program->runtime.code.modules(program->instance, note_unreadable_module,
                                                          &unreadable)));
    if (unreadable.count > 1)
        text_format(lines, "the names in %zu more modules; `modules` lists them\n",
                    unreadable.count - 1);
    return NULL;
}

struct error *overview_list_lacks(struct program *program, struct text *lines)
{
    if (program->target->bytes_cut_off) {
        text_append(lines, "the last ");
        text_append_size(lines, program->target->bytes_cut_off);
        text_format(lines, " of the dump; %s\n", system_of(program->target)->cut_off_remedy);
    }
    if (program->target->omission)
        text_format(lines, "%s; %s\n", program->target->omission,
                    target_full_dump_remedy(program->target));
    if (program->target->zeroed.count > 0)
        text_format(lines, "some threads' stacks: 0x%" PRIx64 " " ZEROED_STACK_EXPLANATION "\n",
                    program->target->zeroed.items[0].start);
    struct runtime_description runtime;
    program_describe(program, &runtime);
    const struct module_file *binary = NULL;
    if (program->runtime_problem)
        text_format(lines, "%s\n", program->runtime_problem->message);
    else if (runtime.module)
        TRY(add_lack(lines, module_binary(runtime.module, &binary)));
    if (binary && runtime.debug_file_adds && !module_debug_file(runtime.module))
        TRY(add_lack(lines, module_lacks_debug_file(runtime.module, runtime.debug_file_adds)));
    TRY(list_unreadable_modules(program, lines));

    struct heap *heap = NULL;
    if (program_offers(program, map_heap))
        TRY(add_lack(lines, program_heap(program, &heap)));
    if (heap)
        TRY(add_lack(lines, heap_require_present(heap)));
    if (heap && is_partial(&heap->map.omission))
        text_format(lines, "%s\n", heap->map.omission.cause);
    if (heap && heap->map.source == OBJECTS_INDEXED && heap->map.filler_note)
        text_format(lines, "sizes: %s\n", heap->map.filler_note);
    if (heap && heap->map.state != HEAP_AT_REST)
        text_format(lines, "a heap at rest: %s\n", heap->map.why);
    return text_check(lines);
}

static struct error *describe_fatal_error(void *context, const struct fatal_error *fatal)
{
    enum {
        LONGEST_MESSAGE = 200
    };
    struct text *text = context;
    text_append(text, fatal->reason);
    if (fatal->type)
        text_format(text, " %s", fatal->type);
    if (fatal->message)
        text_format(text, ": %.*s", (int)min_u64(strcspn(fatal->message, "\n"), LONGEST_MESSAGE),
                    fatal->message);
    return error_stop();
}

// This appends nothing if the process had not crashed.
static struct error *describe_crash(struct program *program, struct text *text)
{
    if (program_offers(program, code.fatal_errors))
        TRY(error_keep_fatal(program->runtime.code.fatal_errors(program->instance, false,
                                                                describe_fatal_error, text)));
    struct fault fault = {0};
    char name[SIGNAL_NAME_SIZE];
    if (text->length == 0)
        TRY(program_find_fault(program, &fault));
    if (fault.thread)
        text_format(text, "%s in thread %" PRIu64,
                    fault.is_stack_overflow
                        ? "stack overflow"
                        : system_of(program->target)->name_signal(&fault.signal, name),
                    fault.thread->id);
    return NULL;
}

static void describe_heap(const struct heap *heap, struct text *text)
{
    uint64_t size = 0;
    uint64_t committed = 0;
    vector_each (region, &heap->map.regions) {
        size += region->end - region->start;
        committed += region->committed;
    }
    text_append_size(text, size);
    if (heap->map.source == OBJECTS_INDEXED)
        return;
    text_format(text, " in %zu regions, ", heap->map.regions.count);
    text_append_size(text, committed);
    text_append(text, " committed");
}

static void describe_runtime(const struct program *program, struct text *text)
{
    struct runtime_description description;
    program_describe(program, &description);
    text_format(text, "%s%s%s", description.title, description.version ? " " : "",
                description.version ? description.version : "");
    if (description.collector)
        text_format(text, ", %s collector", description.collector);
}

static struct error *show_recording(struct session *session)
{
    AUTO_TEXT struct text process = {0};
    AUTO_TEXT struct text runtime = {0};
    AUTO_TEXT struct text recorded = {0};
    AUTO_TEXT struct text lacks = {0};
    struct excerpt whole;
    TRY(excerpt_init(&whole, session->program, &(struct partial){0}));
    text_append(&process, whole.facts.executable ? whole.facts.executable : "an unnamed program");
    if (whole.facts.pid)
        text_format(&process, ", pid %" PRIu64, whole.facts.pid);
    describe_runtime(session->program, &runtime);
    text_append_duration(&recorded, excerpt_length(&whole));
    text_append(&recorded, ", from ");
    text_append_span(&recorded, excerpt_start(&whole), excerpt_end(&whole));
    TRY(excerpt_list_lacks(&whole, &lacks));
    struct overview_row row = {
        .process = cell_text(process.data),
        .runtime = cell_text(runtime.data),
        .recorded = cell_text(recorded.data),
        .lacks = cell_lines(lacks.data),
        .next = cell_text("diagnose, report FILE, profile cpu, gctrace, events, help")};
    TRY(render_single(&session->output, &overview_table, row.cells));
    return output_flush(&session->output);
}

struct error *overview_show(struct session *session)
{
    struct program *program = session->program;
    if (session->output.format != FORMAT_TEXT)
        return NULL;
    if (program_is_recording(program) && !program->runtime_problem)
        return show_recording(session);
    const struct target *target = program->target;
    const struct module *executable = program->modules->executable;
    AUTO_TEXT struct text process = {0};
    text_append(&process, executable && executable->path ? executable->path
                          : target_is_own_file(target)   ? "a heap dump"
                                                         : "an unknown program");
    if (!target_is_own_file(target))
        text_format(&process, ", pid %" PRIu64, target->pid);
    text_format(&process, ", %zu thread%s", target->threads.count,
                target->threads.count == 1 ? "" : "s");

    AUTO_TEXT struct text runtime = {0};
    describe_runtime(program, &runtime);

    AUTO_TEXT struct text lacks = {0};
    AUTO_TEXT struct text crash = {0};
    AUTO_TEXT struct text heap = {0};
    AUTO_TEXT struct text next = {0};
    TRY(overview_list_lacks(program, &lacks));
    TRY(describe_crash(program, &crash));
    if (program->heap)
        describe_heap(program->heap, &heap);
    text_format(&next, "diagnose, %s%sstack --group, help", crash.length ? "crash, " : "",
                !program->heap               ? "threads, "
                : target_is_own_file(target) ? "leaks, histogram, "
                                             : "leaks, histogram, gc, ");

    const char *stopped = "no crash: the dump was taken while it ran";
    if (program->tracer) {
        stopped = "paused by coredig, until `resume`, `continue` or `detach`";
        text_truncate(&next, 0);
        text_append(&next, program->heap
                               ? "diagnose, gctrace, counters, snapshot FILE, help"
                               : "diagnose, stack --group, break SYMBOL, snapshot FILE, help");
    }

    struct overview_row row = {.process = cell_text(process.data),
                               .runtime = cell_text(runtime.data),
                               .heap = cell_text(heap.data),
                               .stopped = cell_text(crash.length ? crash.data : stopped),
                               .lacks = cell_lines(lacks.data),
                               .next = cell_text(next.data)};
    TRY(render_single(&session->output, &overview_table, row.cells));
    return output_flush(&session->output);
}
