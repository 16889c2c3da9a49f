#include "core/recorder/file_at_end.h"

#include <errno.h>
#include <glob.h>
#include <sys/statvfs.h>

#include "core/base/clock.h"

#define NOTE_SUFFIX ".failed"
#define LOOK_NS (100 * NS_PER_MS)
#define LONGEST_WAIT_NS (60 * NS_PER_SECOND)

enum {
    NOTE_SIZE = 1000
};

// Only this user can enter the socket's folder, and the socket's name is of this process alone.
struct error *file_at_end_init(struct file_at_end *file, const struct detached_socket *socket,
                               const char *format)
{
    char link[32];
    *file = (struct file_at_end){.folder = socket->folder};
    snprintf(link, sizeof(link), "/proc/self/fd/%d", socket->folder);
    AUTO_FREE char *folder = realpath(link, NULL);
    if (!folder)
        return error_os(errno, "cannot find the folder for the recording in TMPDIR");
    text_format(&file->path, "%s/%s.%s", folder, socket->name, format);
    text_format(&file->note_path, "%s/%s" NOTE_SUFFIX, folder, socket->name);
    TRY(text_check(&file->path));
    TRY(text_check(&file->note_path));
    TRY(new_file_init(&file->note, file->note_path.data));
    fprintf(file->note.stream, "%*s", NOTE_SIZE, "");
    return error_wrap(new_file_sync(&file->note), "TMPDIR cannot keep a recording");
}

void file_at_end_deinit(struct file_at_end *file)
{
    new_file_deinit(&file->note);
    text_deinit(&file->path);
    text_deinit(&file->note_path);
}

static uint64_t free_room(const struct file_at_end *file)
{
    struct statvfs disk;
    // A file system without a limit may say that it has no blocks at all.
    return fstatvfs(file->folder, &disk) == 0 && disk.f_blocks ? disk.f_bavail * disk.f_frsize
                                                               : UINT64_MAX;
}

// The events may yet grow to their bound, and the file is a copy of them.
void file_at_end_check_room(const struct file_at_end *file, struct recorder_status *status)
{
    uint64_t needed = 2 * status->max_size.bits - min_u64(status->size.bits, status->max_size.bits);
    uint64_t room = free_room(file);
    size_t length = strlen(status->note);
    AUTO_TEXT struct text warning = {0};
    if (room >= needed)
        return;
    text_append(&warning, length ? " TMPDIR has " : "TMPDIR has ");
    text_append_size(&warning, room);
    text_append(&warning, " free, and the events and file_at_end may need ");
    text_append_size(&warning, needed);
    text_append(&warning, "; make room, or start again with a smaller --max-size.");
    snprintf(status->note + length, sizeof(status->note) - length, "%s", text_string(&warning));
}

// A try that is sure to fail would only fill the disk for others too.
static struct error *try_to_write(const struct file_at_end *file,
                                  const struct recorder_facet *recorder, void *state)
{
    AUTO_NEW_FILE struct new_file output = {0};
    struct recorder_status status = {0};
    TRY(recorder->status(state, &status));
    if (free_room(file) < status.size.bits)
        return error_os(ENOSPC, "cannot write %s", file->path.data);
    TRY(new_file_init(&output, file->path.data));
    TRY(recorder->dump(state, fileno(output.stream), &(struct partial){0}));
    return new_file_commit(&output);
}

static struct error *leave_note(struct file_at_end *file, const struct error *cause)
{
    rewind(file->note.stream);
    int length = fprintf(file->note.stream,
                         "the recording of a process that has ended is not yet saved: %s; the "
                         "coredig with the id %d keeps trying, until %s is deleted\n",
                         cause->message, getpid(), file->note_path.data);
    if (length < 0 || ftruncate(fileno(file->note.stream), length) != 0)
        return error_os(errno, "cannot write %s", file->note_path.data);
    return new_file_commit(&file->note);
}

// The result is false if the events are no longer wanted.
static bool wait_to_try_again(const struct file_at_end *file, uint64_t wait_ns,
                              bool (*is_told_to_end)(void))
{
    for (uint64_t until_ns = monotonic_ns() + wait_ns; monotonic_ns() < until_ns;) {
        sleep_ns(LOOK_NS);
        if (is_told_to_end() || access(file->note_path.data, F_OK) != 0)
            return false;
    }
    return true;
}

// Without a note, as when the folder has been deleted, nobody could find or end a keeper that
// stays.
void file_at_end_write(struct file_at_end *file, const struct recorder_facet *recorder, void *state,
                       bool (*is_told_to_end)(void))
{
    AUTO_ERROR struct error *cause = try_to_write(file, recorder, state);
    if (!cause || error_consume(leave_note(file, cause)))
        return;
    for (uint64_t wait_ns = LOOK_NS; wait_to_try_again(file, wait_ns, is_told_to_end);
         wait_ns = min_u64(2 * wait_ns, LONGEST_WAIT_NS)) {
        if (!error_consume(try_to_write(file, recorder, state)))
            break;
    }
    unlink(file->note_path.data);
}

struct error *file_at_end_list_notes(struct text *lines)
{
    AUTO_CLOSE int folder = -1;
    CLEANUP(globfree) glob_t found = {0};
    char pattern[64];
    if (error_consume(detached_folder_open(&folder)))
        return NULL;
    snprintf(pattern, sizeof(pattern), "/proc/self/fd/%d/record-*" NOTE_SUFFIX, folder);
    size_t count = glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    for (size_t i = 0; i < count; i++) {
        char line[NOTE_SIZE];
        FILE *note = fopen(found.gl_pathv[i], "re");
        if (!note)
            continue;
        if (fgets(line, sizeof(line), note))
            text_format(lines, "%.*s\n", (int)strcspn(line, "\n"), line);
        fclose(note);
    }
    return text_check(lines);
}
