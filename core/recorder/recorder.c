#include "core/recorder/recorder.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>

#include "core/files/new_file.h"
#include "core/formats/packed/replacing.h"

enum {
    ASK_FOR_STATUS = 's',
    ASK_TO_DUMP = 'd',
    ASK_TO_STOP = 'q',
};

// Only a coredig of the same user sends this, and another version's is told by its size.
struct answer {
    struct recorder_status status;
    char file_at_end[PATH_MAX];
    struct partial partial;
    bool has_failed;
    enum error_code code;
    char message[1024];
};

// A recorder needs nothing of the runtime's structures, so it serves even one that cannot be read.
struct error *runtime_recorder_require(const struct program *program)
{
    return program->runtime.recorder.start ? NULL : program_require(program, false, "a recorder");
}

struct error *runtime_recorder_start(struct program *program,
                                     const struct recorder_request *request, void **state)
{
    const struct recorder_facet *recorder = &program->runtime.recorder;
    TRY(runtime_recorder_require(program));
    if (!runtime_recorder_needs_keeper(program))
        return recorder->start(*state = program->instance, request);
    TRY(recorder->open(program->instance, state));
    struct error *error = recorder->start(*state, request);
    if (error)
        error_destroy(recorder->stop(TAKE(*state)));
    return error;
}

static struct error *carry_out(const struct recorder_facet *recorder, void *state,
                               struct detached_request request, struct answer *answer)
{
    if (request.kind == ASK_TO_STOP)
        return recorder->stop(state);
    return request.kind == ASK_TO_DUMP ? recorder->dump(state, request.file, &answer->partial)
                                       : recorder->status(state, &answer->status);
}

static void serve_request(const struct recorder_facet *recorder, void *state,
                          struct detached_request request, int connection,
                          const struct file_at_end *file_at_end)
{
    struct answer answer = {0};
    snprintf(answer.file_at_end, sizeof(answer.file_at_end), "%s", file_at_end->path.data);
    AUTO_ERROR struct error *error = carry_out(recorder, state, request, &answer);
    if (request.kind == ASK_FOR_STATUS)
        file_at_end_check_room(file_at_end, &answer.status);
    if (error) {
        answer.has_failed = true;
        answer.code = error->code;
        snprintf(answer.message, sizeof(answer.message), "%s", error->message);
    }
    detached_socket_answer(connection, (struct bytes){(const uint8_t *)&answer, sizeof(answer)});
}

void runtime_recorder_serve(struct program *program, void *state,
                            const struct detached_socket *socket, struct file_at_end *file_at_end,
                            bool (*is_told_to_end)(void))
{
    const struct recorder_facet *recorder = &program->runtime.recorder;
    while (!is_told_to_end() && recorder->pump(state)) {
        struct detached_request request;
        AUTO_CLOSE int connection = detached_socket_accept(socket, false, &request);
        AUTO_CLOSE int file = request.file;
        if (connection < 0)
            continue;
        if (request.kind == ASK_TO_STOP)
            detached_socket_remove(socket);
        serve_request(recorder, state, request, connection, file_at_end);
        if (request.kind == ASK_TO_STOP)
            return;
    }
    detached_socket_remove(socket);
    file_at_end_write(file_at_end, recorder, state, is_told_to_end);
    error_destroy(recorder->stop(state));
}

static struct error *ask_keeper(struct program *program, struct detached_request request,
                                struct answer *answer)
{
    AUTO_TEXT struct text reply = {0};
    struct error *error = detached_socket_ask("record", program->target->pid, request,
                                              program->options.progress, &reply);
    if (error && error->code == ERROR_NOT_FOUND) {
        error_destroy(error);
        return error_create(ERROR_NOT_FOUND,
                            "the process has no recording that this user began with this TMPDIR; "
                            "`record start` begins one");
    }
    TRY(error);
    if (reply.length != sizeof(*answer))
        return error_create(ERROR_REFUSED, "the detached coredig that keeps the recording has "
                                           "ended, or is of another version");
    memcpy(answer, reply.data, sizeof(*answer));
    return answer->has_failed ? error_create(answer->code, "%s", answer->message) : NULL;
}

static struct error *ask(struct program *program, struct detached_request request,
                         struct answer *answer)
{
    TRY(runtime_recorder_require(program));
    return runtime_recorder_needs_keeper(program)
               ? ask_keeper(program, request, answer)
               : carry_out(&program->runtime.recorder, program->instance, request, answer);
}

struct error *runtime_recorder_status(struct program *program, struct recorder_status *status,
                                      struct text *file_at_end)
{
    struct answer answer = {0};
    TRY(ask(program, (struct detached_request){ASK_FOR_STATUS, -1}, &answer));
    *status = answer.status;
    text_append(file_at_end, answer.file_at_end);
    return text_check(file_at_end);
}

struct error *runtime_recorder_stop(struct program *program)
{
    return ask(program, (struct detached_request){ASK_TO_STOP, -1}, &(struct answer){0});
}

struct error *runtime_recorder_dump(struct program *program, const char *path, uint64_t *size,
                                    struct partial *partial)
{
    AUTO_NEW_FILE struct new_file file = {0};
    struct answer answer = {0};
    struct stat status;
    if (string_equal(path, "-") || path_is_stream(path))
        return error_create(ERROR_USAGE, "a recording is dumped to a regular file, not to %s",
                            path);
    TRY(output_check_replaceable(path, OUTPUT_RESULT));
    TRY(new_file_init(&file, path));
    TRY(ask(program, (struct detached_request){ASK_TO_DUMP, fileno(file.stream)}, &answer));
    if (fstat(fileno(file.stream), &status) != 0)
        return error_os(errno, "cannot write %s", path);
    *size = (uint64_t)status.st_size;
    partial_merge(partial, &answer.partial);
    // A dump may have come to have the name meanwhile.
    TRY(output_check_replaceable(path, OUTPUT_RESULT));
    return new_file_commit(&file);
}
