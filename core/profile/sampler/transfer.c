#include "core/profile/sampler/transfer.h"

// This rises when a structure that is sent as it is changes without changing its size.
enum {
    TRANSFER_VERSION = 1
};

// The frames follow the header, each as its kind and its name; then the nodes; then the hot spots.
// A failure has its message instead.
struct header {
    uint32_t version;
    uint32_t size;
    bool has_failed;
    enum weight_unit unit;
    uint64_t period_ns;
    uint64_t frames;
    uint64_t nodes;
    uint64_t hot_spots;
    struct sampling_summary summary;
};

static void append_string(struct text *message, const char *string)
{
    text_append_bytes(message, string, strlen(string) + 1);
}

void transfer_append(struct text *message, const struct sampling *sampling, bool with_stacks,
                     const struct error *error)
{
    const struct profile *profile = &sampling->profile;
    struct header header = {.version = TRANSFER_VERSION,
                            .size = sizeof(header),
                            .has_failed = error != NULL,
                            .unit = profile->unit,
                            .period_ns = profile->period_ns,
                            .frames = with_stacks ? profile->frames.count : 0,
                            .nodes = with_stacks ? profile->nodes.count : 0,
                            .hot_spots = with_stacks ? sampling->hot_spots.count : 0,
                            .summary = sampling->summary};
    text_append_bytes(message, &header, sizeof(header));
    if (error) {
        append_string(message, error->message);
        return;
    }
    for (size_t i = 0; i < header.frames; i++) {
        text_append_char(message, (char)profile->frames.items[i]->kind);
        append_string(message, profile->frames.items[i]->name);
    }
    text_append_bytes(message, profile->nodes.items, header.nodes * sizeof(struct profile_node));
    text_append_bytes(message, sampling->hot_spots.items,
                      header.hot_spots * sizeof(struct hot_spot));
}

static struct error *cut_off(void)
{
    return error_create(ERROR_NOT_FOUND, "the detached profile ended while it answered");
}

static struct error *read_stacks(struct cursor *cursor, const struct header *header,
                                 struct profile *profile)
{
    for (uint64_t i = 0; i < header->frames; i++) {
        enum frame_kind kind = (enum frame_kind)cursor_unsigned(cursor, 1);
        const char *name = cursor_string(cursor);
        uint32_t frame;
        if (!name)
            return cut_off();
        TRY(profile_frame(profile, name, kind, &frame));
    }
    for (uint64_t i = 0; i < header->nodes; i++) {
        struct profile_node node;
        const uint8_t *sent = cursor_take(cursor, sizeof(node));
        uint32_t child;
        if (!sent)
            return cut_off();
        memcpy(&node, sent, sizeof(node));
        TRY(profile_child(profile, node.parent, node.frame, &child));
        profile->nodes.items[child].self = node.self;
    }
    return NULL;
}

struct error *transfer_read(struct bytes message, struct sampling *sampling)
{
    struct cursor cursor = cursor_at(message, 0);
    struct header header;
    uint64_t version = cursor_unsigned(&cursor, sizeof(header.version));
    uint64_t size = cursor_unsigned(&cursor, sizeof(header.size));
    if (!cursor.overrun && (version != TRANSFER_VERSION || size != sizeof(header)))
        return error_create(ERROR_UNSUPPORTED, "another version of coredig started the detached "
                                               "profile; use that one, or end its process");
    if (message.size < sizeof(header))
        return cut_off();
    memcpy(&header, message.data, sizeof(header));
    cursor.offset = sizeof(header);
    if (header.has_failed) {
        const char *cause = cursor_string(&cursor);
        return cause ? error_create(ERROR_REFUSED, "%s", cause) : cut_off();
    }
    sampling->summary = header.summary;
    sampling->profile.unit = header.unit;
    sampling->profile.period_ns = header.period_ns;
    TRY(read_stacks(&cursor, &header, &sampling->profile));
    for (uint64_t i = 0; i < header.hot_spots; i++) {
        uint64_t address = cursor_unsigned(&cursor, sizeof(address));
        TRY(vector_push(&sampling->hot_spots,
                        (struct hot_spot){address, cursor_unsigned(&cursor, sizeof(uint64_t))}));
        if (cursor.overrun)
            return cut_off();
    }
    return NULL;
}
