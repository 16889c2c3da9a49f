// The tree of an expression, and the scanner that the parser's files share.
#pragma once

#include "core/expr/expr.h"

// Bounds the recursion of parsing and of evaluation.
enum {
    DEEPEST_EXPRESSION = 200
};

enum {
    MOST_INDICES = 32
};

enum expr_kind {
    EXPR_LITERAL,
    EXPR_NAME,
    EXPR_VARIABLE,
    EXPR_REGISTER,
    EXPR_MEMBER,
    EXPR_INDEX, // the array, an index, and for each further index another such node, without an
                // array
    EXPR_CAST,
    EXPR_SIZEOF,
    EXPR_POI,
    EXPR_MATCHES,
    EXPR_NEGATE,
    EXPR_NOT,
    EXPR_COMPLEMENT,
    EXPR_DEREFERENCE,
    EXPR_ADDRESS_OF,
    EXPR_CONDITIONAL,
    EXPR_AND,
    EXPR_OR,
    EXPR_EQUAL, // the first comparison
    EXPR_NOT_EQUAL,
    EXPR_LESS,
    EXPR_LESS_EQUAL,
    EXPR_GREATER,
    EXPR_GREATER_EQUAL, // the last comparison
    EXPR_ADD,
    EXPR_SUBTRACT,
    EXPR_MULTIPLY,
    EXPR_DIVIDE,
    EXPR_REMAINDER,
    EXPR_BIT_AND,
    EXPR_BIT_OR,
    EXPR_BIT_XOR,
    EXPR_SHIFT_LEFT,
    EXPR_SHIFT_RIGHT,
};

static inline bool is_comparison(enum expr_kind kind)
{
    return kind >= EXPR_EQUAL && kind <= EXPR_GREATER_EQUAL;
}

struct expr {
    enum expr_kind kind;
    struct expr *operands[3];
    unsigned height;
    const char *name;
    const char *dotted; // "a.b.c", if that is all that the expression is: it may name a static

    // A literal, or the type of a cast.
    struct value value;

    // The look-up of a global or a static, which is too slow to repeat for every row.
    bool looked_up;
    const char *not_found;
    bool is_per_thread; // Then the look-up holds only for this thread, and at this moment.
    uint64_t thread;
    uint64_t moment;
    struct arena *arena;
};

struct scanner {
    const char *source;
    const char *at;
    struct program *program;
    struct arena *arena;
    unsigned depth;
};

void scan_spaces(struct scanner *scanner);

// Steps past the token, if it is next.
bool scan_token(struct scanner *scanner, const char *token);
struct error *scan_expect(struct scanner *scanner, const char *token) MUST_CHECK;
struct error *scan_error(struct scanner *scanner, const char *expected) MUST_CHECK;

bool is_name_start(char character);
size_t identifier_length(const char *start);

// This is the length of a name such as "<x>5__1" or "$VALUES"; 0 if none is there.
size_t generated_name_length(const char *start);

// The length of "module!A<T>::b"; 0 if no name is there. Template arguments at its end belong to it
// only in a type, since elsewhere they may be comparisons.
size_t name_length(const struct scanner *scanner, const char *start, bool in_type);

struct error *scan_number(struct scanner *scanner, struct value *number) MUST_CHECK;
struct error *scan_string(struct scanner *scanner, const char **string) MUST_CHECK;

// After an opening parenthesis: if a type and its closing parenthesis follow, steps past them.
// Otherwise the type is NULL and the scanner has not moved.
struct error *scan_parenthesised_type(struct scanner *scanner, bool in_sizeof,
                                      const struct type **type) MUST_CHECK;
