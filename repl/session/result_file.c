#include "repl/session/result_file.h"

#include <errno.h>
#include <sys/stat.h>

#include "repl/session/live.h"

// Syncing more than this takes too long for a process to wait.
#define LARGEST_SYNC_IN_PAUSE (16 * MIB)

static bool names_file(const char *path, const struct stat *file)
{
    struct stat named;
    return stat(path, &named) == 0 && named.st_dev == file->st_dev && named.st_ino == file->st_ino;
}

static bool names_descriptor(const char *path, int descriptor)
{
    struct stat open;
    return fstat(descriptor, &open) == 0 && names_file(path, &open);
}

// An earlier export may be replaced, but not by one that is made from it.
static struct error *refuse_target(const struct session *session, const char *path)
{
    const char *dump = session->program ? session->program->target->path : NULL;
    struct stat target;
    return dump && stat(dump, &target) == 0 && S_ISREG(target.st_mode) && names_file(path, &target)
               ? error_create(ERROR_REFUSED,
                              "%s is the open dump, and would be lost; name another file", path)
               : NULL;
}

// A standard stream is not opened again, which would give it a second position and a second queue.
static struct error *choose_standard_stream(struct result_file *file)
{
    struct session *session = file->session;
    struct readers *readers = &session->readers;
    if (names_descriptor(file->path, STDOUT_FILENO)) {
        TRY(output_flush(&session->output));
        file->channel = readers->standard_output;
        readers->is_diverted |= session->output.channel.file == readers->standard_output.file;
        session->output.channel = readers->standard_error;
        session->output.has_written = true;
    } else if (names_descriptor(file->path, STDERR_FILENO)) {
        file->channel = readers->standard_error;
    } else if (access(file->path, W_OK) != 0) {
        return error_os(errno, "cannot write %s", file->path);
    }
    file->is_standard = file->channel.file != NULL;
    return NULL;
}

// This leaves a named pipe unopened, since its reader would take the closing for the end.
static struct error *prepare(struct result_file *file, struct session *session, const char *path,
                             enum output_kind kind)
{
    *file = (struct result_file){.session = session, .path = path};
    TRY(output_check_replaceable(path, kind));
    TRY(refuse_target(session, path));
    if (path_is_stream(path))
        return choose_standard_stream(file);
    TRY(new_file_init(&file->file, path));
    file->channel.file = file->file.stream;
    return NULL;
}

struct error *result_file_init(struct result_file *file, struct session *session, const char *path,
                               enum output_kind kind)
{
    struct spool *spool;
    TRY(prepare(file, session, path, kind));
    if (file->channel.file)
        return NULL;
    TRY(spool_create_for_path(path, &session->readers.owner, &spool));
    return channel_init(&file->channel, spool);
}

static struct error *commit_stream(struct result_file *file)
{
    struct channel *channel = &file->channel;
    int failure = channel_flush(channel);
    if (failure && failure != ENOBUFS)
        return error_os(failure, "cannot write %s", file->path);
    if (ferror(channel->file))
        return error_create(ERROR_OS, "cannot write all of %s: %s", file->path,
                            live_is_traced(file->session) && channel->spool &&
                                    spool_is_congested(channel->spool)
                                ? SPOOL_FULL_ADVICE
                                : "its reader has gone, or the disk is full");
    if (file->is_standard || spool_await_empty(channel->spool, 0))
        return NULL;
    TRY(vector_push(&file->session->readers.unread, channel->spool));
    fclose(channel->file);
    *channel = (struct channel){0};
    return NULL;
}

struct error *result_file_commit(struct result_file *file)
{
    if (!file->file.stream)
        return commit_stream(file);
    if ((uint64_t)ftell(file->file.stream) > LARGEST_SYNC_IN_PAUSE &&
        live_is_between_uses(file->session))
        live_end_brief_pause(file->session);
    return new_file_commit(&file->file);
}

void result_file_deinit(struct result_file *file)
{
    if (file->is_standard)
        clearerr(file->channel.file);
    else
        channel_deinit(&file->channel);
    new_file_deinit(&file->file);
}

struct error *result_file_check(struct session *session, const char *path)
{
    AUTO_RESULT_FILE struct result_file trial = {0};
    return prepare(&trial, session, path, OUTPUT_RESULT);
}

struct error *result_file_write(struct session *session, const char *path,
                                const struct text *contents)
{
    AUTO_RESULT_FILE struct result_file file = {0};
    TRY(text_check(contents));
    TRY(result_file_init(&file, session, path, OUTPUT_RESULT));
    if (fwrite(text_string(contents), 1, contents->length, file.channel.file) != contents->length &&
        errno != ENOBUFS)
        return error_os(errno, "cannot write %s", path);
    return result_file_commit(&file);
}
