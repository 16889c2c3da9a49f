// Command lines, as far as their options and words. None is run, since some write files or start
// programs.

#include "core/trace/threshold.h"
#include "repl/language/arguments.h"
#include "repl/language/dialect.h"
#include "tests/fuzz/harness.h"

static void parse_stage(struct session *session, const char *typed)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_VECTOR stages translated = {0};
    struct threshold threshold;
    inside_brackets(typed, '{', &arena);
    error_destroy(threshold_parse(typed, &threshold));
    error_destroy(dialect_translate(session, typed, &arena, &translated));
    vector_each (stage, &translated) {
        struct call call = {.session = session, .command = stage->command};
        error_destroy(call_parse(&call, stage->arguments));
        vector_deinit(&call.words);
        arena_deinit(&call.arena);
    }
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
