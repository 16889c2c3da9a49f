// Expressions and type names, parsed and evaluated against the dump that COREDIG_FUZZ_DUMP names.

#include "core/expr/display.h"
#include "core/expr/expr.h"
#include "tests/fuzz/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct session session;
    if (!session.program) {
        quiet_session_init(&session);
        if (error_consume(session_open_core(&session, getenv("COREDIG_FUZZ_DUMP"), NULL)))
            abort();
    }
    AUTO_ARENA struct arena arena = {0};
    AUTO_TEXT struct text shown = {0};
    const char *source = arena_substring(&arena, (const char *)data, size);
    struct expr_scope scope = {.program = session.program, .arena = &arena};
    struct expr *expr;
    struct value value;
    struct display display;
    const struct type *type;
    error_destroy(expr_parse_number(source, &value));
    error_destroy(expr_parse_type(source, session.program, &arena, &type));
    if (!error_consume(expr_parse(source, session.program, &arena, &expr)) &&
        !error_consume(expr_evaluate(expr, &scope, &value)))
        error_destroy(display_value(session.program, value, DISPLAY_BRIEF, &shown, &display));
    return 0;
}
