// This file builds the tree of an expression, by precedence climbing.

#include <ctype.h>

#include "core/expr/syntax.h"

struct binary_operator {
    const char *token;
    enum expr_kind kind;
    unsigned precedence;
};

// A token comes before any that it begins with.
static const struct binary_operator binary_operators[] = {
    {"||", EXPR_OR, 1},
    {"&&", EXPR_AND, 2},
    {"|", EXPR_BIT_OR, 3},
    {"^", EXPR_BIT_XOR, 4},
    {"&", EXPR_BIT_AND, 5},
    {"==", EXPR_EQUAL, 6},
    {"!=", EXPR_NOT_EQUAL, 6},
    {"<<", EXPR_SHIFT_LEFT, 8},
    {">>", EXPR_SHIFT_RIGHT, 8},
    {"<=", EXPR_LESS_EQUAL, 7},
    {">=", EXPR_GREATER_EQUAL, 7},
    {"<", EXPR_LESS, 7},
    {">", EXPR_GREATER, 7},
    {"+", EXPR_ADD, 9},
    {"-", EXPR_SUBTRACT, 9},
    {"*", EXPR_MULTIPLY, 10},
    {"/", EXPR_DIVIDE, 10},
    {"%", EXPR_REMAINDER, 10},
};

static struct error *parse_conditional(struct scanner *scanner, struct expr **result);
static struct error *parse_unary(struct scanner *scanner, struct expr **result);

static struct error *too_deep(void)
{
    return error_create(ERROR_USAGE, "the expression is nested over %d deep; split it with `set`",
                        DEEPEST_EXPRESSION);
}

static struct error *make(struct scanner *scanner, struct expr model, struct expr **result)
{
    array_each (operand, model.operands) {
        if (*operand && (*operand)->height >= model.height)
            model.height = (*operand)->height + 1;
    }
    if (model.height > DEEPEST_EXPRESSION)
        return too_deep();
    model.arena = scanner->arena;
    *result = ALLOCATED(arena_copy(scanner->arena, &model, 1, sizeof(model)));
    return NULL;
}

static struct error *make_literal(struct scanner *scanner, struct value value, struct expr **result)
{
    return make(scanner, (struct expr){.kind = EXPR_LITERAL, .value = value}, result);
}

static struct error *take_name(struct scanner *scanner, size_t length, const char **name)
{
    if (length == 0)
        return scan_error(scanner, "a name");
    *name = ALLOCATED(arena_substring(scanner->arena, scanner->at, length));
    scanner->at += length;
    return NULL;
}

static struct error *parse_call(struct scanner *scanner, const char *name, struct expr **result)
{
    struct expr call = {.kind = string_equal(name, "poi") ? EXPR_POI : EXPR_MATCHES};
    if (call.kind == EXPR_MATCHES && !string_equal(name, "matches"))
        return error_create(ERROR_USAGE,
                            "%s() is not one of poi(), sizeof() and matches(); coredig never "
                            "calls the target's functions",
                            name);
    TRY(parse_conditional(scanner, &call.operands[0]));
    if (call.kind == EXPR_MATCHES) {
        TRY(scan_expect(scanner, ","));
        TRY(parse_conditional(scanner, &call.operands[1]));
    }
    TRY(scan_expect(scanner, ")"));
    return make(scanner, call, result);
}

static struct error *parse_name(struct scanner *scanner, struct expr **result)
{
    const char *name = "";
    TRY(take_name(scanner, name_length(scanner, scanner->at, false), &name));
    if (string_equal(name, "true") || string_equal(name, "false"))
        return make_literal(scanner, value_of_bits(&type_bool, string_equal(name, "true")), result);
    // As in JSON, null is no number, and so does not equal 0.
    if (string_equal(name, "null"))
        return make_literal(scanner, value_unknown(&type_object), result);
    if (string_equal(name, "NULL") || string_equal(name, "nullptr"))
        return make_literal(scanner, value_of_bits(&type_object, 0), result);
    if (scan_token(scanner, "("))
        return parse_call(scanner, name, result);
    return make(scanner, (struct expr){.kind = EXPR_NAME, .name = name, .dotted = name}, result);
}

static struct error *parse_primary(struct scanner *scanner, struct expr **result)
{
    if (scan_token(scanner, "(")) {
        TRY(parse_conditional(scanner, result));
        return scan_expect(scanner, ")");
    }
    char first = *scanner->at;
    const char *after_hex = scanner->at + strspn(scanner->at, "0123456789abcdefABCDEF");
    if (isdigit((unsigned char)first) || (after_hex > scanner->at && *after_hex == '`')) {
        struct value number;
        TRY(scan_number(scanner, &number));
        return make_literal(scanner, number, result);
    }
    if (first == '"' || first == '\'') {
        const char *string;
        TRY(scan_string(scanner, &string));
        return make_literal(scanner, value_of_text(string), result);
    }
    if (first == '@' || first == '$') {
        struct expr named = {.kind = first == '@' ? EXPR_REGISTER : EXPR_VARIABLE};
        scanner->at++;
        TRY(take_name(scanner, identifier_length(scanner->at), &named.name));
        return make(scanner, named, result);
    }
    if (generated_name_length(scanner->at)) {
        struct expr named = {.kind = EXPR_NAME};
        TRY(take_name(scanner, generated_name_length(scanner->at), &named.name));
        named.dotted = named.name;
        return make(scanner, named, result);
    }
    return is_name_start(first) ? parse_name(scanner, result) : scan_error(scanner, "a value");
}

static struct error *parse_member(struct scanner *scanner, bool by_dot, struct expr **result)
{
    struct expr member = {.kind = EXPR_MEMBER, .operands = {*result}};
    scan_spaces(scanner);
    size_t generated = generated_name_length(scanner->at);
    if (*scanner->at == '"' || *scanner->at == '\'')
        TRY(scan_string(scanner, &member.name));
    else
        TRY(take_name(scanner, generated ? generated : name_length(scanner, scanner->at, false),
                      &member.name));
    if (by_dot && (*result)->dotted)
        member.dotted =
            ALLOCATED(arena_format(scanner->arena, "%s.%s", (*result)->dotted, member.name));
    return make(scanner, member, result);
}

static struct error *parse_indices(struct scanner *scanner, struct expr **result)
{
    struct expr *indices[MOST_INDICES];
    size_t count = 0;
    do
        TRY(parse_conditional(scanner, &indices[count++]));
    while (count < MOST_INDICES && scan_token(scanner, ","));
    TRY(scan_expect(scanner, "]"));
    struct expr *rest = NULL;
    while (--count > 0)
        TRY(make(scanner,
                 (struct expr){.kind = EXPR_INDEX, .operands = {NULL, indices[count], rest}},
                 &rest));
    return make(scanner, (struct expr){.kind = EXPR_INDEX, .operands = {*result, indices[0], rest}},
                result);
}

static struct error *parse_postfix(struct scanner *scanner, struct expr **result)
{
    TRY(parse_primary(scanner, result));
    for (;;) {
        if (scan_token(scanner, ".")) {
            TRY(parse_member(scanner, true, result));
        } else if (scan_token(scanner, "->")) {
            TRY(parse_member(scanner, false, result));
        } else if (scan_token(scanner, "[")) {
            TRY(parse_indices(scanner, result));
        } else {
            return NULL;
        }
    }
}

static struct error *parse_operand_of(struct scanner *scanner, struct expr model,
                                      struct expr **result)
{
    TRY(parse_unary(scanner, &model.operands[0]));
    return make(scanner, model, result);
}

static struct error *parse_prefixed(struct scanner *scanner, struct expr **result)
{
    static const struct {
        const char *token;
        enum expr_kind kind;
    } prefixes[] = {
        {"-", EXPR_NEGATE},      {"!", EXPR_NOT},        {"~", EXPR_COMPLEMENT},
        {"*", EXPR_DEREFERENCE}, {"&", EXPR_ADDRESS_OF},
    };
    array_each (prefix, prefixes) {
        if (scan_token(scanner, prefix->token))
            return parse_operand_of(scanner, (struct expr){.kind = prefix->kind}, result);
    }
    if (scan_token(scanner, "+"))
        return parse_unary(scanner, result);

    bool is_sizeof =
        identifier_length(scanner->at) == strlen("sizeof") && scan_token(scanner, "sizeof");
    struct scanner ahead = *scanner;
    const struct type *type = NULL;
    if (scan_token(&ahead, "("))
        TRY(scan_parenthesised_type(&ahead, is_sizeof, &type));
    if (type)
        *scanner = ahead;
    if (type && is_sizeof)
        return make_literal(scanner, value_of_bits(&type_unsigned_long, type->size), result);
    if (type || is_sizeof)
        return parse_operand_of(
            scanner, (struct expr){.kind = type ? EXPR_CAST : EXPR_SIZEOF, .value.type = type},
            result);
    return parse_postfix(scanner, result);
}

static struct error *parse_deeper(struct scanner *scanner,
                                  struct error *(*parse)(struct scanner *, struct expr **),
                                  struct expr **result)
{
    if (scanner->depth >= DEEPEST_EXPRESSION)
        return too_deep();
    scanner->depth++;
    struct error *error = parse(scanner, result);
    scanner->depth--;
    return error;
}

static struct error *parse_unary(struct scanner *scanner, struct expr **result)
{
    return parse_deeper(scanner, parse_prefixed, result);
}

static const struct binary_operator *next_operator(struct scanner *scanner)
{
    scan_spaces(scanner);
    array_each (known, binary_operators) {
        if (string_starts_with(scanner->at, known->token))
            return known;
    }
    return NULL;
}

static struct error *parse_binary(struct scanner *scanner, unsigned lowest, struct expr **result)
{
    TRY(parse_unary(scanner, result));
    const struct binary_operator *next;
    while ((next = next_operator(scanner)) && next->precedence >= lowest) {
        scanner->at += strlen(next->token);
        struct expr binary = {.kind = next->kind, .operands = {*result}};
        TRY(parse_binary(scanner, next->precedence + 1, &binary.operands[1]));
        TRY(make(scanner, binary, result));
    }
    return NULL;
}

static struct error *parse_conditional(struct scanner *scanner, struct expr **result)
{
    TRY(parse_binary(scanner, 1, result));
    if (!scan_token(scanner, "?"))
        return NULL;
    struct expr conditional = {.kind = EXPR_CONDITIONAL, .operands = {*result}};
    TRY(parse_deeper(scanner, parse_conditional, &conditional.operands[1]));
    TRY(scan_expect(scanner, ":"));
    TRY(parse_deeper(scanner, parse_conditional, &conditional.operands[2]));
    return make(scanner, conditional, result);
}

struct error *expr_parse(const char *source, struct program *program, struct arena *arena,
                         struct expr **result)
{
    struct scanner scanner = {.source = source, .at = source, .program = program, .arena = arena};
    TRY(parse_conditional(&scanner, result));
    scan_spaces(&scanner);
    if (*scanner.at == '=')
        return error_create(
            ERROR_USAGE,
            "`=` would assign, and coredig never changes its target; compare with `==`");
    return *scanner.at ? scan_error(&scanner, "an operator") : NULL;
}

const char *expr_lone_name(const struct expr *expr)
{
    return expr->kind == EXPR_NAME ? expr->name : NULL;
}

bool expr_comparison(const struct expr *expr, struct expr **left, struct expr **right)
{
    *left = expr->operands[0];
    *right = expr->operands[1];
    return is_comparison(expr->kind);
}
