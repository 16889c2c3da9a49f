// Command lines, as far as their options and words. None is run, since some write files or start
// programs.

#include "core/trace/threshold.h"
#include "repl/language/arguments.h"
#include "repl/language/dialect.h"
#include "tests/fuzz/harness.h"

static void parse_stage(struct session *session, const char *stage)
{
    struct call call = {.session = session};
    const char *arguments;
    struct threshold threshold;
    inside_brackets(stage, '{', &call.arena);
    error_destroy(threshold_parse(stage, &threshold));
    if (!error_consume(dialect_translate(session, stage, &call.arena, &call.command, &arguments)))
        error_destroy(call_parse(&call, arguments));
    vector_deinit(&call.words);
    arena_deinit(&call.arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct session session;
    AUTO_ARENA struct arena arena = {0};
    const char *source = arena_substring(&arena, (const char *)data, size);
    quiet_session_init(&session);
    error_destroy(session_define(&session, "a=1 'x"));
    has_open_block(source);
    for (bool is_sound = true; is_sound && *source;) {
        struct statement statement = {0};
        is_sound = !error_consume(next_statement(&source, &arena, &statement));
        vector_each (stage, &statement.stages)
            parse_stage(&session, *stage);
        vector_deinit(&statement.stages);
    }
    quiet_session_deinit(&session);
    return 0;
}
