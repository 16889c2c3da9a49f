// A keeper that ends before `record stop` leaves the events in a file beside its socket. If that
// cannot be written, the keeper says why in a note there, holds on to the events, and tries again.
#pragma once

#include "core/api/recorder.h"
#include "core/files/new_file.h"
#include "core/target/linux/detached_socket.h"

struct file_at_end {
    struct text path;
    struct text note_path;
    int folder;

    // The note has its room from the start, since a full disk is the likeliest thing to tell of.
    struct new_file note;
};

// This fails if the folder takes no file. Deinit it even then.
struct error *file_at_end_init(struct file_at_end *file, const struct detached_socket *socket,
                               const char *format) MUST_CHECK;
void file_at_end_deinit(struct file_at_end *file);

// This adds a warning to the status's note if the folder is short of room for the file.
void file_at_end_check_room(const struct file_at_end *file, struct recorder_status *status);

// This returns once the file is written, its note is deleted, or `is_told_to_end`.
void file_at_end_write(struct file_at_end *file, const struct recorder_facet *recorder, void *state,
                       bool (*is_told_to_end)(void));

// This appends the line of each note that this user's keepers have left.
struct error *file_at_end_list_notes(struct text *lines) MUST_CHECK;
