#include "core/trace/breakpoints.h"

#include <elf.h>
#include <inttypes.h>

#include "core/expr/display.h"

struct error *breakpoints_add(struct breakpoints *all, struct breakpoint *breakpoint)
{
    vector_each (other, all) {
        if (other->probe.address == breakpoint->probe.address)
            return error_create(ERROR_USAGE, "breakpoint %u is already there; `delete %u` first",
                                other->id, other->id);
    }
    if (all->count == BREAKPOINT_SLOTS)
        return error_create(
            ERROR_REFUSED,
            "the processor has only %d breakpoint slots, and all are in use; `delete` one",
            BREAKPOINT_SLOTS);
    breakpoint->id = ++all->last_id;
    all->items[all->count++] = *breakpoint;
    return NULL;
}

struct error *breakpoints_delete(struct breakpoints *all, uint64_t id)
{
    vector_each (breakpoint, all) {
        if (breakpoint->id == id) {
            memmove(breakpoint, breakpoint + 1,
                    (size_t)(vector_last(all) - breakpoint) * sizeof(*breakpoint));
            all->count--;
            return NULL;
        }
    }
    return error_create(ERROR_NOT_FOUND,
                        "there is no breakpoint %" PRIu64 "; `breakpoints` lists them", id);
}

bool breakpoints_drop_stale(struct breakpoints *all, const struct target *target)
{
    uint64_t image =
        target_auxiliary_value(target, AT_RANDOM) ^ target_auxiliary_value(target, AT_ENTRY);
    bool are_stale = all->count > 0 && all->image != image;
    if (are_stale)
        all->count = 0;
    all->image = image;
    return are_stale;
}

struct error *breakpoint_check_watchable(uint64_t address, uint64_t size)
{
    if (size > sizeof(uint64_t) || __builtin_popcountll(size) != 1 || address % size)
        return error_create(
            ERROR_USAGE,
            "the processor watches 1, 2, 4 or 8 bytes at a multiple of that size, not %" PRIu64
            " at 0x%" PRIx64 "; name a member, or give --size",
            size, address);
    return NULL;
}

struct error *breakpoint_compile(const struct breakpoint *breakpoint, struct program *program,
                                 struct arena *arena, struct compiled_breakpoint *compiled)
{
    AUTO_TEXT struct text place = {0};
    *compiled = (struct compiled_breakpoint){0};
    if (breakpoint->probe.kind == PROBE_EXECUTE)
        TRY(program_append_place(program, breakpoint->probe.address, &place));
    compiled->place = place.length ? ALLOCATED(text_keep(&place, arena)) : NULL;
    for (size_t i = 0; i < breakpoint->logged_count; i++)
        TRY(expr_parse(breakpoint->logged[i], program, arena, &compiled->logged[i]));
    return breakpoint->condition
               ? expr_parse(breakpoint->condition, program, arena, &compiled->condition)
               : NULL;
}

// A value that cannot be read is shown as such: one bad pointer should not end a log.
static struct error *append_logged(const struct expr_scope *scope, struct expr *expr,
                                   struct text *text, struct cell *number)
{
    AUTO_TEXT struct text buffer = {0};
    struct value value;
    struct display display = {0};
    AUTO_ERROR struct error *error = expr_evaluate(expr, scope, &value);
    if (!error)
        error = display_value(scope->program, value, DISPLAY_BRIEF, &buffer, &display);
    if (error && error->code != ERROR_FAULT)
        return TAKE(error);
    text_append(text, display.value.kind == CELL_TEXT ? display.value.text : "unknown");
    *number = display.number;
    return NULL;
}

static struct error *describe_values(const struct expr_scope *scope,
                                     const struct breakpoint *breakpoint,
                                     const struct compiled_breakpoint *compiled,
                                     struct text *values, struct cell *number)
{
    const struct probe *probe = &breakpoint->probe;
    if (probe->kind != PROBE_EXECUTE && breakpoint->logged_count == 0) {
        *number = cell_unsigned(0);
        TRY(target_read_unsigned(scope->program->target, probe->address, probe->size,
                                 &number->bits));
        text_format(values, "%s = %" PRIu64, breakpoint->location, number->bits);
    }
    for (size_t i = 0; i < breakpoint->logged_count; i++) {
        text_format(values, "%s%s = ", i > 0 ? ", " : "", breakpoint->logged[i]);
        TRY(append_logged(scope, compiled->logged[i], values, number));
    }
    *number = cell_if(breakpoint->logged_count <= 1, *number);
    return text_check(values);
}

struct error *breakpoint_judge_hit(struct breakpoint *breakpoint,
                                   const struct compiled_breakpoint *compiled,
                                   const struct expr_scope *scope, struct hit *hit)
{
    bool holds = true;
    struct value verdict;
    if (compiled->condition) {
        TRY(expr_evaluate(compiled->condition, scope, &verdict));
        TRY(expr_is_true(scope, verdict, &holds));
    }
    if (!holds)
        return NULL;
    TRY(describe_values(scope, breakpoint, compiled, &hit->values, &hit->number));
    hit->action = breakpoint->logs ? HIT_LOG : HIT_STOP;
    breakpoint->hits++;
    return NULL;
}
