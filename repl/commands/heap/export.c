// The command `export` writes the heap in a format that other tools read.

#include "core/heap/walk/heap.h"
#include "repl/commands/commands.h"
#include "repl/session/result_file.h"

#define EXPORT_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                 \
    PUBLIC(file, CELL_TEXT, 0)                                                                     \
    PUBLIC(count, CELL_COUNT, 0)                                                                   \
    PUBLIC(size, CELL_SIZE, 0)                                                                     \
    PUBLIC(threads, CELL_COUNT, 0)
DEFINE_ROW(export_row, EXPORT_COLUMNS);

static struct error *run_export(struct call *call)
{
    struct program *program = call->program;
    const char *path = call_word(call, 0);
    if (!program_offers(program, objects.export_heap))
        return program_require(program, false, "the heap in another tool's format");
    struct heap *heap;
    AUTO_RESULT_FILE struct result_file file = {0};
    TRY(result_file_init(&file, call->session, path, OUTPUT_HEAP_EXPORT));
    TRY(program_heap(program, &heap));
    struct heap_export job = {.file = file.channel.file, .redacts = call_option(call, "redact")};
    TRY(program->runtime.objects.export_heap(program->instance, heap, &job, &call->partial));
    long size = file.file.stream ? ftell(file.file.stream) : -1;
    TRY(result_file_commit(&file));
    return emit(call, export_row, .file = cell_text(path), .count = cell_count(job.objects),
                .threads = cell_count(job.threads),
                .size = cell_if(size >= 0, cell_size((uint64_t)size)));
}

const struct command command_export = {
    .name = "export",
    .operands = "FILE",
    .operand = OPERAND_FILE,
    .least_words = 1,
    .most_words = 1,
    .summary = "Write a JVM's heap as an HPROF file",
    .options = {{"redact", NULL,
                 "write zeros for the contents of strings and of other arrays of primitives",
                 OPERAND_NONE}},
    .help = "The file has every object, live or dead, the threads with their frames and locals, "
            "virtual ones too, and the roots. An array of over 4 GiB is cut to that, as the JDK "
            "does, and the result is then partial. --redact keeps numbers in fields, and the names "
            "of classes and methods. It replaces an earlier export, but no dump.",
    .example = "export heap.hprof",
    .table = {COLUMNS(EXPORT_COLUMNS), .style = STYLE_RECORD},
    .pause = PAUSE_AT_REST,
    .also_reads = READS_HEAP_DUMP,
    .run = run_export,
};
