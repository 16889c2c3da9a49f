// The command `types` lists a program's managed types, whether or not any object is of them.

#include "repl/commands/heap/type_names.h"

#include "core/heap/analysis/histogram.h"
#include "repl/commands/commands.h"
#include "repl/syntax/suggestion.h"

struct type_names {
    strings names;
    struct arena arena;
};

static void type_names_deinit(struct type_names *known)
{
    vector_deinit(&known->names);
    arena_deinit(&known->arena);
}

static struct error *keep_name(void *context, const char *name)
{
    struct type_names *known = context;
    return vector_push(&known->names, ALLOCATED(arena_string(&known->arena, name)));
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

// The heap adds the arrays and instantiations that a runtime keeps no list of.
static struct error *find_names(struct program *program, struct type_names *known,
                                struct partial *partial)
{
    struct heap *heap;
    AUTO_VECTOR type_totals totals = {0};
    TRY(program_heap(program, &heap));
    if (program_offers(program, objects.type_names))
        TRY(program->runtime.objects.type_names(program->instance, keep_name, known, partial));
    TRY(heap_histogram(heap, &(struct object_filter){0}, &totals, partial));
    vector_each (total, &totals)
        TRY(keep_name(known, total->name));
    vector_sort(&known->names, compare_names);
    return NULL;
}

static struct error *require_match(const struct type_names *known, const char *glob)
{
    struct suggestion nearest = {.typed = glob};
    vector_each (name, &known->names) {
        if (glob_match(glob, *name))
            return NULL;
        suggestion_consider(&nearest, *name);
    }
    if (nearest.best)
        return error_create(ERROR_NOT_FOUND, "the program has no type %s; did you mean %s?", glob,
                            nearest.best);
    return error_create(ERROR_NOT_FOUND,
                        "the program has no type %s; the whole name must match, as in '*Order*'",
                        glob);
}

struct error *require_known_type(struct program *program, const char *glob)
{
    CLEANUP(type_names_deinit) struct type_names known = {0};
    struct partial omissions = {0};
    TRY(find_names(program, &known, &omissions));
    return require_match(&known, glob);
}

#define TYPES_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE) PUBLIC(type, CELL_TEXT, COLUMN_NAMES_TYPE)
DEFINE_ROW(types_row, TYPES_COLUMNS);

#define TYPE_ID_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                \
    PUBLIC(type, CELL_TEXT, COLUMN_LAST | COLUMN_NAMES_TYPE)                                       \
    PUBLIC(type_id, CELL_ADDRESS, 0)                                                               \
    PUBLIC(module, CELL_TEXT, 0)
DEFINE_ROW(type_id_row, TYPE_ID_COLUMNS);

static const struct table type_id_table = {.name = "types", COLUMNS(TYPE_ID_COLUMNS)};

// Types of one name from several loaders have a row each.
static struct error *emit_ids(struct call *call, const char *name)
{
    struct program *program = call->program;
    uint64_t rows_before = call->rows;
    struct heap_type *type;
    for (size_t i = 0; (type = heap_type_at(program->heap, i)); i++) {
        const char *own_name;
        struct type_origin origin = {0};
        TRY(heap_type_name(program->heap, type, &own_name));
        if (!string_equal(own_name, name))
            continue;
        if (program_offers(program, objects.type_origin))
            TRY(error_keep_fatal(
                program->runtime.objects.type_origin(program->instance, type, &origin)));
        TRY(emit(call, type_id_row, .type = cell_text(name), .type_id = cell_address(type->id),
                 .module = cell_text(origin.module)));
    }
    return call->rows > rows_before ? NULL : emit(call, type_id_row, .type = cell_text(name));
}

static struct error *run_types(struct call *call)
{
    CLEANUP(type_names_deinit) struct type_names known = {0};
    const char *glob = call->words.count ? call_word(call, 0) : "*";
    TRY(find_names(call->program, &known, &call->partial));
    TRY(require_match(&known, glob));
    bool with_ids = call_option(call, "ids");
    if (with_ids)
        call->table = type_id_table;
    vector_each (name, &known.names) {
        bool is_repeat = name > known.names.items && string_equal(name[-1], *name);
        if (!is_repeat && glob_match(glob, *name))
            TRY(with_ids ? emit_ids(call, *name) : emit(call, types_row, .type = cell_text(*name)));
    }
    return NULL;
}

const struct command command_types = {
    .name = "types",
    .operands = "[GLOB]",
    .operand = OPERAND_HEAP_TYPE,
    .most_words = 1,
    .options = {{"ids", NULL, "also type_id and module, which a type without objects may lack",
                 OPERAND_NONE}},
    .summary = "The names of the program's managed types, with or without objects",
    .help = "It fails if none matches. A JVM knows only the classes that it has loaded, and Native "
            "AOT only the arrays and instantiations that have objects.",
    .example = "types 'System.*Exception'",
    .table = {COLUMNS(TYPES_COLUMNS), .style = STYLE_BARE},
    .pause = PAUSE_AT_REST,
    .also_reads = READS_HEAP_DUMP,
    .run = run_types,
};
