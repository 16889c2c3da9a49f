#include "core/formats/packed/gzip_members.h"

#include <stdatomic.h>
#include <zlib.h>

#include "core/base/workers.h"

enum {
    MEMBERS_PER_WORKER = 8,
    LARGEST_MEMBER = 1 << 22,
    PIECE = 1 << 18,
    GZIP_WINDOW = 16 + MAX_WBITS,
};

// A header begins with the magic number and the method, and the JDK's then has no flags or time.
static const uint8_t header[] = {0x1f, 0x8b, Z_DEFLATED, 0, 0, 0, 0, 0};

struct unpacking {
    struct gzip_members *members;
    atomic_size_t next;
};

void gzip_members_deinit(struct gzip_members *members)
{
    for (size_t i = 0; i < members->batch.capacity; i++)
        text_deinit(&members->batch.items[i].contents);
    vector_deinit(&members->batch);
}

static struct error *unpack_member(struct bytes file, struct gzip_member *member)
{
    struct bytes input = bytes_slice(file, member->start, 2 * (uint64_t)LARGEST_MEMBER);
    struct text *contents = &member->contents;
    z_stream gzip = {.next_in = (Bytef *)input.data, .avail_in = (uInt)input.size};
    if (inflateInit2(&gzip, GZIP_WINDOW) != Z_OK)
        return error_no_memory();
    int status = Z_OK;
    text_truncate(contents, 0);
    while (status == Z_OK && contents->length < LARGEST_MEMBER) {
        text_repeat(contents, '\0', PIECE);
        if (contents->exhausted)
            break;
        gzip.next_out = (Bytef *)contents->data + contents->length - PIECE;
        gzip.avail_out = PIECE;
        status = inflate(&gzip, Z_NO_FLUSH);
        text_truncate(contents, gzip.total_out);
    }
    member->end = status == Z_STREAM_END ? member->start + gzip.total_in : 0;
    inflateEnd(&gzip);
    return text_check(contents);
}

static struct error *run_worker(void *context, unsigned worker)
{
    (void)worker;
    struct unpacking *unpacking = context;
    struct gzip_members *members = unpacking->members;
    for (size_t i; (i = atomic_fetch_add(&unpacking->next, 1)) < members->batch.count;)
        TRY(unpack_member(members->file, &members->batch.items[i]));
    return NULL;
}

static struct error *unpack_batch(struct gzip_members *members)
{
    unsigned workers = workers_available();
    if (!members->batch.items) {
        size_t capacity = (size_t)workers * MEMBERS_PER_WORKER;
        members->batch.items = ALLOCATED(calloc(capacity, sizeof(*members->batch.items)));
        members->batch.capacity = capacity;
    }
    members->batch.count = members->next = 0;
    for (const uint8_t *start = members->file.data + members->offset;
         start && members->batch.count < members->batch.capacity;) {
        uint64_t offset = (uint64_t)(start - members->file.data);
        struct bytes rest = bytes_slice(members->file, offset + 1, LARGEST_MEMBER);
        members->batch.items[members->batch.count++].start = offset;
        start = rest.size ? memmem(rest.data, rest.size, header, sizeof(header)) : NULL;
    }
    return workers_run((unsigned)min_u64(workers, members->batch.count), run_worker,
                       &(struct unpacking){.members = members});
}

struct error *gzip_members_next(struct gzip_members *members, struct bytes *contents)
{
    *contents = (struct bytes){0};
    while (contents->size == 0 && members->offset < members->file.size) {
        while (members->next < members->batch.count &&
               members->batch.items[members->next].start != members->offset)
            members->next++;
        if (members->next == members->batch.count)
            TRY(unpack_batch(members));
        const struct gzip_member *member = &members->batch.items[members->next];
        if (!member->end)
            break;
        members->offset = member->end;
        *contents = text_bytes(&member->contents);
    }
    return NULL;
}
