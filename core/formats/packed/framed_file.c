#include "core/formats/packed/framed_file.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <zstd.h>

#include "core/files/mapped_file.h"
#include "core/files/temporary.h"
#include "core/formats/packed/seek_table.h"

#define MOST_IN_MEMORY (128 * MIB)

enum {
    MOST_JOINED = 64, // A window has at most so many frames.
    TAIL_SIZE = 64,

    // These are in a frame's header.
    DESCRIPTOR_OFFSET = 4,
    HAS_CHECKSUM = 1 << 2,
};

enum presence {
    ABSENT,
    ARRIVING,
    PRESENT,
    DAMAGED,
};

// A streamed window that meets the end of a frame in an object's header comes back for that header.
// The tail saves unpacking the frame again.
struct frame_state {
    _Atomic uint8_t whole; // Each of these two is an enum presence.
    _Atomic uint8_t of_tail;
    uint8_t tail[TAIL_SIZE];
};

struct framed_file {
    const char *path;
    struct mapped_file packed;
    seek_table table;
    struct frame_state *states;
    struct mapped_file unpacked;

    // Those who store frames share the lock. Moving to the temporary file needs it alone.
    pthread_rwlock_t lock;
    int temporary; // It is -1 while the frames are in memory.
    atomic_uint_fast64_t in_memory;
};

void framed_file_destroy(struct framed_file *file)
{
    if (!file)
        return;
    mapped_file_deinit(&file->packed);
    mapped_file_deinit(&file->unpacked);
    vector_deinit(&file->table);
    free(file->states);
    close_indirect(&file->temporary);
    pthread_rwlock_destroy(&file->lock);
    free(file);
}

static struct error *make_room(struct framed_file *file)
{
    uint64_t size = vector_last(&file->table)->start;
    file->states = ALLOCATED(calloc(file->table.count, sizeof(*file->states)));
    void *room = mmap(NULL, size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (room == MAP_FAILED)
        return error_os(errno, "cannot map %s", file->path);
    file->unpacked.bytes = (struct bytes){room, size};
    return NULL;
}

struct error *framed_file_open(const char *path, struct framed_file **result)
{
    struct framed_file *file = ALLOCATED(calloc(1, sizeof(*file)));
    *file = (struct framed_file){.path = path, .lock = PTHREAD_RWLOCK_INITIALIZER, .temporary = -1};
    struct error *error = error_keep_fatal(mapped_file_init(&file->packed, path));
    if (!error)
        error = seek_table_read(file->packed.bytes, &file->table);
    if (!error && file->table.count > 0)
        error = make_room(file);
    *result = file->unpacked.bytes.data ? TAKE(file) : NULL;
    framed_file_destroy(file);
    return error;
}

struct bytes framed_file_bytes(const struct framed_file *file)
{
    return file->unpacked.bytes;
}

static size_t frame_at(const struct framed_file *file, const uint8_t *byte)
{
    return vector_count_keys_up_to(file->table.items, file->table.count, sizeof(struct frame_place),
                                   (uint64_t)(byte - file->unpacked.bytes.data)) -
           1;
}

static struct bytes frame_bytes(const struct framed_file *file, size_t frame)
{
    const struct frame_place *place = &file->table.items[frame];
    return bytes_slice(file->unpacked.bytes, place->start, place[1].start - place->start);
}

static struct error *damaged(const struct framed_file *file)
{
    return error_create(ERROR_CORRUPT, "%s is damaged: a part fails its checksum; copy it again",
                        file->path);
}

// The checksum is demanded, since one wrong bit could otherwise turn it off.
static struct error *decompress(struct framed_file *file, size_t frame, uint8_t *into)
{
    const struct frame_place *place = &file->table.items[frame];
    struct bytes packed = bytes_slice(file->packed.bytes, place->packed_start,
                                      place[1].packed_start - place->packed_start);
    size_t size = place[1].start - place->start;
    if (packed.size > DESCRIPTOR_OFFSET && (packed.data[DESCRIPTOR_OFFSET] & HAS_CHECKSUM) &&
        ZSTD_decompress(into, size, packed.data, packed.size) == size)
        return NULL;
    file->states[frame].whole = DAMAGED;
    return damaged(file);
}

// No reader can do without the frame, so the error is of a kind that none passes over.
static struct error *no_room(const struct framed_file *file)
{
    return error_create(ERROR_NO_MEMORY,
                        "cannot unpack %s; set TMPDIR to a folder on a disk with room: %s: %s",
                        file->path, temporary_folder(), strerror(errno));
}

static struct error *write_frame(const struct framed_file *file, int descriptor, size_t frame,
                                 const uint8_t *contents)
{
    struct bytes whole = {contents, frame_bytes(file, frame).size};
    return temporary_file_write(descriptor, file->table.items[frame].start, whole) ? NULL
                                                                                   : no_room(file);
}

// The file takes the memory's place with the same contents, so other threads may go on reading.
static struct error *move_to_file(struct framed_file *file)
{
    struct bytes room = file->unpacked.bytes;
    if (file->temporary >= 0)
        return NULL;
    AUTO_CLOSE int temporary = temporary_file_open();
    if (temporary < 0 || ftruncate(temporary, (off_t)room.size) != 0)
        return no_room(file);
    for (size_t frame = 0; frame + 1 < file->table.count; frame++) {
        if (file->states[frame].whole == PRESENT)
            TRY(write_frame(file, temporary, frame, frame_bytes(file, frame).data));
    }
    if (mmap((void *)room.data, room.size, PROT_READ, MAP_SHARED | MAP_FIXED, temporary, 0) ==
        MAP_FAILED)
        return no_room(file);
    file->temporary = temporary;
    file->in_memory = 0;
    temporary = -1;
    return NULL;
}

static struct error *store(struct framed_file *file, size_t frame)
{
    struct bytes place = frame_bytes(file, frame);
    if (file->temporary < 0) {
        TRY(decompress(file, frame, (uint8_t *)place.data));
        file->in_memory += place.size;
    } else {
        AUTO_FREE uint8_t *buffer = ALLOCATED(malloc(place.size));
        TRY(decompress(file, frame, buffer));
        TRY(write_frame(file, file->temporary, frame, buffer));
    }
    file->states[frame].whole = PRESENT;
    return NULL;
}

static struct error *bring(struct framed_file *file, size_t frame)
{
    struct error *error = NULL;
    if (file->in_memory > MOST_IN_MEMORY) {
        pthread_rwlock_wrlock(&file->lock);
        error = move_to_file(file);
        pthread_rwlock_unlock(&file->lock);
    }
    if (error)
        return error;
    pthread_rwlock_rdlock(&file->lock);
    error = store(file, frame);
    pthread_rwlock_unlock(&file->lock);
    return error;
}

static bool change(_Atomic uint8_t *presence, uint8_t from, uint8_t to)
{
    return atomic_compare_exchange_strong(presence, &from, to);
}

static struct error *require(struct framed_file *file, size_t frame)
{
    _Atomic uint8_t *presence = &file->states[frame].whole;
    while (*presence != PRESENT) {
        if (*presence == DAMAGED)
            return damaged(file);
        if (!change(presence, ABSENT, ARRIVING)) {
            sched_yield();
            continue;
        }
        struct error *error = bring(file, frame);
        change(presence, ARRIVING, ABSENT);
        TRY(error);
    }
    return NULL;
}

struct error *framed_file_unpack(struct framed_file *file, struct bytes part)
{
    if (part.size == 0)
        return NULL;
    size_t last = frame_at(file, part.data + part.size - 1);
    for (size_t frame = frame_at(file, part.data); frame <= last; frame++)
        TRY(require(file, frame));
    return NULL;
}

// The window begins in the frame, or in the tail of the one before it.
static struct error *stream(struct framed_file *file, size_t frame, struct window *window)
{
    struct bytes wanted = window->bytes;
    struct bytes place = frame_bytes(file, frame);
    struct frame_state *state = &file->states[frame];
    TRY(window_reserve(window, TAIL_SIZE + place.size));
    uint8_t *copy = window->buffer + TAIL_SIZE;
    TRY(decompress(file, frame, copy));
    if (wanted.data < place.data)
        memcpy(window->buffer, state[-1].tail, TAIL_SIZE);
    if (place.size >= TAIL_SIZE && change(&state->of_tail, ABSENT, ARRIVING)) {
        memcpy(state->tail, copy + place.size - TAIL_SIZE, TAIL_SIZE);
        state->of_tail = PRESENT;
    }
    size_t left = (size_t)(place.data + place.size - wanted.data);
    window->bytes = (struct bytes){copy + place.size - left, min_u64(wanted.size, left)};
    return NULL;
}

struct error *framed_file_fill(struct framed_file *file, struct window *window)
{
    struct bytes wanted = window->bytes;
    size_t frame = frame_at(file, wanted.data);
    struct bytes place = frame_bytes(file, frame);
    size_t left = (size_t)(place.data + place.size - wanted.data);
    bool is_in_tail =
        left <= TAIL_SIZE && wanted.size > left && file->states[frame].of_tail == PRESENT;
    if (window->is_streamed && is_in_tail && file->states[frame + 1].whole != DAMAGED)
        return stream(file, frame + 1, window);
    // A frame is kept if only a small part of it is wanted, since others will want the rest.
    if (window->is_streamed && file->states[frame].whole == ABSENT && wanted.size > place.size / 4)
        return stream(file, frame, window);
    TRY(require(file, frame));
    size_t end = frame + 1;
    uint64_t start = (uint64_t)(wanted.data - file->unpacked.bytes.data);
    while (file->table.items[end].start - start < wanted.size && end < frame + MOST_JOINED &&
           file->states[end].whole == PRESENT)
        end++;
    window->bytes.size = min_u64(wanted.size, file->table.items[end].start - start);
    return NULL;
}
