#include "repl/prompt/completion.h"

#include "core/heap/analysis/histogram.h"
#include "core/modules/debug_data.h"
#include "core/modules/lookup.h"
#include "repl/language/command.h"
#include "repl/language/dialect.h"

static struct error *offer(void *context, const char *name)
{
    struct completion *completion = context;
    const char *prefix = completion->prefix ? completion->prefix : "";
    if (!string_starts_with(completion->word, prefix) ||
        !string_starts_with(name, completion->word + strlen(prefix)))
        return NULL;
    return vector_push(&completion->matches,
                       ALLOCATED(arena_format(completion->arena, "%s%s", prefix, name)));
}

static struct error *offer_commands(struct completion *completion)
{
    completion->prefix = completion->word[0] == '!' ? "!" : NULL;
    each_command (command)
        TRY(offer(completion, (*command)->name));
    // Habits would crowd the list of everything.
    each_habit (habit) {
        each_name (name, habit->names) {
            if (completion->word[0] && !habit->instead && !strchr(*name, ' '))
                TRY(offer(completion, *name));
        }
    }
    return NULL;
}

static struct error *offer_habit_options(struct completion *completion, const struct habit *habit)
{
    each_habit_option (option, habit) {
        if (!option->instead)
            TRY(offer(completion, option->names[0]));
    }
    return NULL;
}

static struct error *offer_options(struct completion *completion, const struct command *command)
{
    array_each (option, command->options) {
        if (option->name)
            TRY(offer(completion,
                      ALLOCATED(arena_format(completion->arena, "--%s", option->name))));
    }
    return NULL;
}

static struct error *offer_symbol(void *context, const struct symbol *symbol)
{
    return offer(context, symbol->name);
}

static struct error *offer_static(void *context, const struct static_field *field)
{
    struct completion *completion = context;
    return offer(completion,
                 ALLOCATED(arena_format(completion->arena, "%s.%s", field->owner, field->name)));
}

// Only the executable is searched, or the module named before a "!", since the libraries would take
// too long.
static struct error *offer_native_names(struct completion *completion, bool with_types)
{
    struct program *program = completion->session->program;
    struct module *module;
    const char *rest;
    TRY(lookup_split_module(program->modules, completion->word, &module, &rest));
    completion->prefix = ALLOCATED(
        arena_substring(completion->arena, completion->word, (size_t)(rest - completion->word)));
    if (strchr(rest, '.') && program_offers(program, objects.statics))
        return program->runtime.objects.statics(program->instance, offer_static, completion,
                                                &(struct partial){0});
    module = module ? module : program->modules->executable;
    if (!module || !rest[0])
        return NULL;
    if (with_types)
        TRY(module_each_type_name(module, offer, completion));
    return module_match_symbols(module, ALLOCATED(arena_format(completion->arena, "%s*", rest)),
                                offer_symbol, completion);
}

// A word from within a name is completed as far as the next bracket or comma. Readline would
// replace it with what whole names have in common, which may be nothing.
static struct error *offer_part_of_name(struct completion *completion, const char *name)
{
    const char *part = strstr(name, completion->word);
    if (!part || part == name)
        return offer(completion, name);
    size_t length = strlen(completion->word);
    length += strcspn(part + length, "<>[], ");
    return offer(completion, ALLOCATED(arena_substring(completion->arena, part, length)));
}

static struct error *offer_heap_types(struct completion *completion, bool takes_part)
{
    struct heap *heap;
    AUTO_VECTOR type_totals totals = {0};
    struct partial ignored = {0};
    // A key press must not pause a running process.
    const struct tracer *tracer = completion->session->program->tracer;
    if (tracer && !tracer_is_paused(tracer))
        return NULL;
    TRY(program_heap(completion->session->program, &heap));
    TRY(heap_histogram(heap, &(struct object_filter){0}, &totals, &ignored));
    vector_each (total, &totals)
        TRY(takes_part ? offer_part_of_name(completion, total->name)
                       : offer(completion, total->name));
    return NULL;
}

static const struct habit *habit_of(const char *stage)
{
    const char *name;
    return habit_find(stage + strspn(stage, " \t!"), &name);
}

static const struct command *command_of(const char *stage, struct arena *arena)
{
    stage += strspn(stage, " \t!");
    const char *name = arena_substring(arena, stage, strcspn(stage, " \t|"));
    const struct command *command = name ? command_find(name) : NULL;
    const struct habit *habit = habit_of(stage);
    return command || !habit ? command : meaning_command(habit->meaning);
}

// The columns are those of the last stage before this one that makes rows of its own.
static struct error *offer_columns(struct completion *completion, const char *statement)
{
    const struct table *table = NULL;
    for (const char *bar; (bar = strchr(statement, '|')); statement = bar + 1) {
        const struct command *command = command_of(statement, completion->arena);
        if (command && command->table.column_count > 0)
            table = &command->table;
    }
    for (size_t i = 0; table && i < table->column_count; i++) {
        if (!(table->columns[i].flags & COLUMN_FOR_PEOPLE))
            TRY(offer(completion, table->columns[i].name));
    }
    return NULL;
}

static enum operand operand_after(const struct command *command, const char *stage)
{
    size_t end = strlen(stage);
    while (end > 0 && strchr(" \t='\"", stage[end - 1]))
        end--;
    array_each (option, command->options) {
        size_t length = option->argument ? strlen(option->name) : 0;
        if (length > 0 && end > length && stage[end - length - 1] == '-' &&
            string_starts_with(stage + end - length, option->name))
            return option->operand;
    }
    return command->operand;
}

static const char *after_last(const char *line, const char *separators)
{
    const char *start = line + strlen(line);
    while (start > line && !strchr(separators, start[-1]))
        start--;
    return start;
}

static struct error *wants_part_of_type_name(const char *stage, struct arena *arena, bool *wants)
{
    size_t end = strlen(stage);
    while (end > 0 && strchr(" \t='\"", stage[end - 1]))
        end--;
    const char *before = after_last(ALLOCATED(arena_substring(arena, stage, end)), " \t");
    const struct habit *habit = habit_of(stage);
    *wants = string_equal_ignoring_case(before, "--type-contains");
    if (!habit)
        return NULL;
    each_habit_option (option, habit)
        *wants |= option->is_part_of_type_name && names_include(option->names, before);
    return NULL;
}

struct error *completion_find(struct completion *completion, const char *before)
{
    const char *statement = after_last(before, ";{");
    const char *stage = after_last(statement, "|");
    if (stage[strspn(stage, " \t")] == '\0')
        return offer_commands(completion);
    const struct command *command = command_of(stage, completion->arena);
    if (!command)
        return NULL;
    if (completion->word[0] == '-' && habit_of(stage))
        TRY(offer_habit_options(completion, habit_of(stage)));
    if (string_starts_with(completion->word, "--"))
        return offer_options(completion, command);
    bool takes_part;
    TRY(wants_part_of_type_name(stage, completion->arena, &takes_part));
    if (takes_part && completion->session->program)
        return offer_heap_types(completion, true);

    enum operand operand = operand_after(command, stage);
    completion->wants_file = operand == OPERAND_FILE;
    if (operand == OPERAND_COMMAND)
        return offer_commands(completion);
    if (command->take)
        return offer_columns(completion, statement);
    if (!completion->session->program || operand <= OPERAND_WORD || completion->wants_file)
        return NULL;
    if (operand == OPERAND_HEAP_TYPE)
        return offer_heap_types(completion, false);
    return offer_native_names(completion, operand == OPERAND_TYPE || operand == OPERAND_EXPRESSION);
}
