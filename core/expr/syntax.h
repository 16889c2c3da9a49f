// This header has the tree of an expression, and the scanner that the parser's files share.
#pragma once

#include "core/expr/expr.h"

// This bounds the recursion of parsing and of evaluation.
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

    // The operands are the array, an index and, if a further index follows, another such node
    // without an array.
    EXPR_INDEX,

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
    EXPR_EQUAL, // This is the first comparison.
    EXPR_NOT_EQUAL,
    EXPR_LESS,
    EXPR_LESS_EQUAL,
    EXPR_GREATER,
    EXPR_GREATER_EQUAL, // This is the last comparison.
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

    // If the whole expression is a dotted name such as "a.b.c", this is that name, which may be a
    // static's.
    const char *dotted;

    // This has the value of a literal, or the type of a cast.
    struct value value;

    // These cache the look-up of a global or a static, which is too slow to repeat for every row.
    bool looked_up;
    const char *not_found;
    bool is_per_thread; // If so, the look-up holds only for `thread`, and at `moment`.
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

// This steps past the token, if it is next.
bool scan_token(struct scanner *scanner, const char *token);
struct error *scan_expect(struct scanner *scanner, const char *token) MUST_CHECK;
struct error *scan_error(struct scanner *scanner, const char *expected) MUST_CHECK;

bool is_name_start(char character);
size_t identifier_length(const char *start);

// This gives the length of a name such as "<x>5__1" or "$VALUES", or 0 if none is there.
size_t generated_name_length(const char *start);

// This gives the length of a name such as "module!A<T>::b", or 0 if no name is there. Template
// arguments at its end belong to it only in a type, since elsewhere they may be comparisons.
size_t name_length(const struct scanner *scanner, const char *start, bool in_type);

struct error *scan_number(struct scanner *scanner, struct value *number) MUST_CHECK;
struct error *scan_string(struct scanner *scanner, const char **string) MUST_CHECK;

// The scanner must be just after an opening parenthesis. If a type and its closing parenthesis
// follow, this steps past them. Otherwise the type is NULL and the scanner has not moved.
struct error *scan_parenthesised_type(struct scanner *scanner, bool in_sizeof,
                                      const struct type **type) MUST_CHECK;
