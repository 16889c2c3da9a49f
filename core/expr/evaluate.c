// This file walks the tree of an expression, and resolves its names.

#include "core/expr/operators.h"
#include "core/modules/lookup.h"

struct static_search {
    const char *name;
    uint64_t thread;
    struct value found;
    bool is_per_thread;
};

// An expression has no "+" in its names, so a dot stands for that of a nested type too.
static const char *skip_owner(const char *name, const char *owner)
{
    for (; *owner; owner++, name++) {
        if (*name != *owner && !(*name == '.' && *owner == '+'))
            return NULL;
    }
    return *name == '.' ? name + 1 : NULL;
}

// F# keeps a value in a field that has its name, an @, and at times the number of its line.
static bool names_field(const char *name, const char *field)
{
    if (!string_starts_with(field, name))
        return false;
    const char *rest = field + strlen(name);
    return !*rest || (*rest == '@' && !rest[1 + strspn(rest + 1, "0123456789")]);
}

static struct error *match_static(void *context, const struct static_field *field)
{
    struct static_search *search = context;
    const char *rest = skip_owner(search->name, field->owner);
    if (!rest || !names_field(rest, field->name) ||
        (field->thread && field->thread != search->thread))
        return NULL;
    search->is_per_thread = field->per_thread;
    if (search->found.type && search->found.storage != VALUE_UNKNOWN) {
        return field->value.storage == VALUE_UNKNOWN
                   ? NULL
                   : error_create(
                         ERROR_USAGE,
                         "several loaded classes have a static field %s; `statics %s` lists them",
                         search->name, search->name);
    }
    search->found = field->value;
    return NULL;
}

// Where the runtime names its fields without a debug file, the executable's lack of one does not
// explain a missing name, so the error does not blame it.
static struct error *look_up_name(struct program *program, const char *name, struct value *value)
{
    struct runtime_description runtime;
    AUTO_ERROR struct error *error = lookup_value(program->modules, name, value);
    program_describe(program, &runtime);
    if (!error || error->code != ERROR_NOT_FOUND || runtime.debug_file_adds || strpbrk(name, ":!"))
        return TAKE(error);
    return error_create(
        ERROR_NOT_FOUND,
        "nothing is called %s; `statics '*%s*'` and `symbols '*%s*'` search for names", name, name,
        name);
}

static struct error *look_up(struct program *program, struct expr *expr, struct value *value)
{
    if (!program)
        return error_create(ERROR_NOT_FOUND, "nothing is called %s; no core dump is open",
                            expr->dotted);
    if (expr->kind == EXPR_NAME)
        return look_up_name(program, expr->name, value);
    struct static_search search = {.name = expr->dotted, .thread = expr->thread};
    struct partial omissions = {0};
    // Statics may need a file that methods do not.
    AUTO_ERROR struct error *unnamed =
        program_offers(program, objects.statics)
            ? program->runtime.objects.statics(program->instance, match_static, &search, &omissions)
            : NULL;
    if (unnamed && unnamed->code != ERROR_NOT_FOUND)
        return TAKE(unnamed);
    expr->is_per_thread = search.is_per_thread;
    if (search.is_per_thread && program_offers(program, objects.thread_statics))
        TRY(program->runtime.objects.thread_statics(program->instance, match_static, &search,
                                                    &omissions));
    uint64_t method = 0;
    if (!search.found.type)
        TRY(program_find_method(program, expr->dotted, &method));
    *value = method ? value_at(&type_function, method) : search.found;
    if (!value->type && is_partial(&omissions))
        return error_create(ERROR_NOT_FOUND, "%s was not found, but %s", expr->dotted,
                            omissions.cause);
    if (!value->type && unnamed)
        return TAKE(unnamed);
    if (!value->type)
        return error_create(
            ERROR_NOT_FOUND,
            "no global, static field or compiled method is called %s; `symbols` "
            "and `statics` list the first two, and a method may not have run yet, or only inlined",
            expr->dotted);
    return NULL;
}

static struct error *find_global(struct expr *expr, const struct expr_scope *scope,
                                 struct value *value)
{
    uint64_t thread = scope->thread ? scope->thread->own_id : 0;
    uint64_t moment = scope->program ? scope->program->moment : 0;
    if (!expr->looked_up ||
        (expr->is_per_thread && (expr->thread != thread || expr->moment != moment))) {
        expr->thread = thread;
        expr->moment = moment;
        AUTO_ERROR struct error *error = look_up(scope->program, expr, &expr->value);
        if (error && error->code != ERROR_NOT_FOUND)
            return TAKE(error);
        if (error)
            expr->not_found = ALLOCATED(arena_string(expr->arena, error->message));
        expr->looked_up = true;
    }
    *value = expr->value;
    return expr->not_found ? error_create(ERROR_NOT_FOUND, "%s", expr->not_found) : NULL;
}

static struct error *evaluate_name(struct expr *expr, const struct expr_scope *scope,
                                   struct value *value)
{
    *value = (struct value){0};
    if (scope->find_name)
        TRY(scope->find_name(scope->context, expr->name, value));
    bool may_be_local = !expr->looked_up && !strpbrk(expr->name, ":!");
    if (!value->type && may_be_local && scope->find_local)
        TRY(scope->find_local(scope->context, expr->name, value));
    return value->type ? NULL : find_global(expr, scope, value);
}

static struct error *read_register(const struct expr_scope *scope, const char *name,
                                   struct value *value)
{
    if (!scope->program || !scope->find_registers)
        return error_create(ERROR_NOT_FOUND, "there is no thread to read @%s from", name);
    const struct registers *registers;
    TRY(scope->find_registers(scope->context, &registers));
    const struct arch *arch = scope->program->target->arch;
    const struct arch_register *known = arch_find_register(arch, name);
    if (!known)
        return error_create(ERROR_NOT_FOUND, "no register is called %s; `registers` lists them",
                            name);
    const struct type *type = &type_unsigned_long;
    if (known->number == arch->pc || known->number == arch->sp)
        type = ALLOCATED(type_pointer_to(scope->arena, &type_void, "*"));
    bool saved = registers_have(registers, known->number);
    *value = saved ? value_of_bits(type, registers->values[known->number]) : value_unknown(type);
    return NULL;
}

// gdb writes registers as variables, so an unset $pc is the register.
static struct error *evaluate_variable(const struct expr *expr, const struct expr_scope *scope,
                                       struct value *value)
{
    *value = (struct value){0};
    if (scope->find_variable)
        TRY(scope->find_variable(scope->context, expr->name, value));
    if (value->type || !error_consume(read_register(scope, expr->name, value)))
        return NULL;
    return error_create(ERROR_USAGE, "$%s is not set; use `set %s = VALUE` or -D %s=VALUE",
                        expr->name, expr->name, expr->name);
}

// "Shop.Store.Orders" is a member of a member, unless nothing is called Shop.Store.
static struct error *evaluate_member(struct expr *expr, const struct expr_scope *scope,
                                     struct value *value)
{
    struct value owner;
    struct expr *operand = expr->operands[0];
    AUTO_ERROR struct error *error = expr_evaluate(operand, scope, &owner);
    bool has_statics = scope->program && scope->program->instance;
    // A class may have the name of one of the runtime's own symbols, which has no such member.
    bool is_symbol = !error && has_statics && expr->dotted && operand->kind == EXPR_NAME &&
                     operand->looked_up && owner.type->kind != TYPE_RECORD &&
                     !type_is_address(owner.type) && owner.type->kind != TYPE_ARRAY;
    if (is_symbol)
        return find_global(expr, scope, value);
    if (!error)
        return expr_member(scope, owner, expr->name, value);
    if (error->code != ERROR_NOT_FOUND || !expr->dotted || !operand->not_found || !has_statics)
        return TAKE(error);
    return find_global(expr, scope, value);
}

// In "Status == Shipped" the right side is one of the left's enumerators.
static struct error *evaluate_beside(struct expr *expr, const struct expr_scope *scope,
                                     const struct type *left, struct value *value)
{
    for (size_t i = 0; expr->kind == EXPR_NAME && i < left->enumerator_count; i++) {
        if (string_equal(left->enumerators[i].name, expr->name)) {
            *value = value_of_bits(left, left->enumerators[i].value);
            return NULL;
        }
    }
    return expr_evaluate(expr, scope, value);
}

static struct error *evaluate_logic(struct expr *expr, const struct expr_scope *scope,
                                    struct value first, struct value *value)
{
    bool truth;
    TRY(expr_is_true(scope, first, &truth));
    if (expr->kind == EXPR_CONDITIONAL)
        return expr_evaluate(expr->operands[truth ? 1 : 2], scope, value);
    if (expr->kind == EXPR_NOT) {
        truth = !truth;
    } else if (truth == (expr->kind == EXPR_AND)) {
        struct value second;
        TRY(expr_evaluate(expr->operands[1], scope, &second));
        TRY(expr_is_true(scope, second, &truth));
    }
    *value = value_of_bits(&type_bool, truth);
    return NULL;
}

static struct error *apply_matches(const struct expr_scope *scope, struct value subject,
                                   struct value pattern, struct value *value)
{
    const char *text;
    const char *glob;
    TRY(operand_text(scope, subject, &text));
    TRY(operand_text(scope, pattern, &glob));
    *value = value_of_bits(&type_bool, text && glob && glob_match(glob, text));
    return NULL;
}

static struct error *apply_poi(const struct expr_scope *scope, struct value address,
                               struct value *value)
{
    uint64_t bits;
    TRY(value_bits(scope_target(scope), address, &bits));
    const struct type *pointer = ALLOCATED(type_pointer_to(scope->arena, &type_void, "*"));
    return value_load(scope_target(scope), value_at(pointer, bits), value);
}

static struct error *apply_address_of(const struct expr_scope *scope, struct value operand,
                                      struct value *value)
{
    if (operand.storage != VALUE_IN_MEMORY || operand.bit_size)
        return error_create(ERROR_USAGE, "that %s has no address", operand.type->name);
    *value =
        value_of_bits(ALLOCATED(type_pointer_to(scope->arena, operand.type, "*")), operand.address);
    return NULL;
}

static struct error *evaluate_index(struct expr *expr, const struct expr_scope *scope,
                                    struct value indexed, struct value *value)
{
    struct indices indices;
    for (indices.count = 0; expr; expr = expr->operands[2])
        TRY(expr_evaluate(expr->operands[1], scope, &indices.items[indices.count++]));
    return apply_index(scope, indexed, &indices, value);
}

static struct error *evaluate_operator(struct expr *expr, const struct expr_scope *scope,
                                       struct value *value)
{
    struct value first;
    TRY(expr_evaluate(expr->operands[0], scope, &first));
    switch (expr->kind) {
    case EXPR_CAST:
        return apply_cast(scope, expr->value.type, first, value);
    case EXPR_SIZEOF:
        *value = value_of_bits(&type_unsigned_long, first.type->size);
        return NULL;
    case EXPR_POI:
        return apply_poi(scope, first, value);
    case EXPR_NEGATE:
        return apply_binary(scope, EXPR_SUBTRACT, value_of_bits(&type_long, 0), first, value);
    case EXPR_COMPLEMENT:
        return apply_binary(scope, EXPR_BIT_XOR, first, value_of_bits(&type_long, UINT64_MAX),
                            value);
    case EXPR_DEREFERENCE:
        return apply_dereference(scope, first, value);
    case EXPR_ADDRESS_OF:
        return apply_address_of(scope, first, value);
    case EXPR_INDEX:
        return evaluate_index(expr, scope, first, value);
    case EXPR_NOT:
    case EXPR_AND:
    case EXPR_OR:
    case EXPR_CONDITIONAL:
        return evaluate_logic(expr, scope, first, value);
    default:
        break;
    }

    struct value second;
    TRY(evaluate_beside(expr->operands[1], scope, first.type, &second));
    if (expr->kind == EXPR_MATCHES)
        return apply_matches(scope, first, second, value);
    return apply_binary(scope, expr->kind, first, second, value);
}

struct error *expr_evaluate(struct expr *expr, const struct expr_scope *scope, struct value *value)
{
    switch (expr->kind) {
    case EXPR_LITERAL:
        *value = expr->value;
        return NULL;
    case EXPR_NAME:
        return evaluate_name(expr, scope, value);
    case EXPR_VARIABLE:
        return evaluate_variable(expr, scope, value);
    case EXPR_REGISTER:
        return read_register(scope, expr->name, value);
    case EXPR_MEMBER:
        return evaluate_member(expr, scope, value);
    default:
        return evaluate_operator(expr, scope, value);
    }
}
