// The stage `save` writes rows to a file.

#include "repl/commands/commands.h"
#include "repl/render/renderer.h"
#include "repl/session/result_file.h"

struct save_state {
    struct result_file file;
    struct output output;
    struct renderer renderer;
};

static struct error *start_save(struct call *call)
{
    struct save_state *state = call->state;
    const char *path = call_word(call, 0);
    TRY(result_file_init(&state->file, call->session, path, OUTPUT_RESULT));
    state->output = (struct output){.channel = state->file.channel, .name = path};
    state->output.format = string_ends_with(path, ".csv")   ? FORMAT_CSV
                           : string_ends_with(path, ".txt") ? FORMAT_TEXT
                                                            : FORMAT_JSON;
    renderer_init(&state->renderer, &state->output, call->input);
    return NULL;
}

static struct error *take_save(struct call *call, const struct cell *row)
{
    struct save_state *state = call->state;
    return renderer_row(&state->renderer, row);
}

static struct error *finish_save(struct call *call)
{
    struct save_state *state = call->state;
    TRY(error_ignore(renderer_end(&state->renderer), ERROR_STOP));
    if (state->output.was_cut)
        partial_add(&call->partial, 0, 0, "the output was cut short: " SPOOL_FULL_ADVICE);
    // The file itself says if a stage was partial, since a later reader must learn what it lacks.
    for (const struct call *stage = call; stage; stage = stage->previous)
        TRY(render_partial(&state->output, stage->command->name, &stage->partial));
    TRY(result_file_commit(&state->file));
    text_append(&call->note, "Saved ");
    text_append_grouped(&call->note, state->renderer.rows);
    text_format(&call->note, " row%s to %s.", state->renderer.rows == 1 ? "" : "s",
                call_word(call, 0));
    return NULL;
}

static void release_save(struct call *call)
{
    struct save_state *state = call->state;
    renderer_deinit(&state->renderer);
    result_file_deinit(&state->file);
}

const struct command command_save = {
    .name = "save",
    .operands = "FILE",
    .operand = OPERAND_FILE,
    .least_words = 1,
    .most_words = 1,
    .summary = "Write the rows to a file: CSV for .csv, text for .txt, and else JSON Lines",
    .help = "The file is replaced only once all rows are written, and only its owner may read it. "
            "A dump or a program's file is never replaced, packed or not. A symbolic link is "
            "followed, and a pipe or /dev/stdout is written to.",
    .example = "histogram | save types.csv",
    .state_size = sizeof(struct save_state),
    .start = start_save,
    .take = take_save,
    .finish = finish_save,
    .release = release_save,
};
