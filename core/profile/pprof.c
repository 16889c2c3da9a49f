// This file writes pprof's profile.proto.

#include "core/base/clock.h"
#include "core/formats/protobuf/protobuf.h"
#include "core/profile/formats.h"
#include "core/profile/pprof_fields.h"

struct encoder {
    struct text whole;
    struct text message; // This message is on its way into the whole.
    uint64_t strings;
};

// The result is the string's index in the table of strings.
static uint64_t add_string(struct encoder *encoder, const char *string)
{
    protobuf_append_string(&encoder->whole, PROFILE_STRING, string);
    return encoder->strings++;
}

static void add_sample_type(struct encoder *encoder, const char *name, const char *unit)
{
    protobuf_append_number(&encoder->message, VALUE_TYPE_NAME, add_string(encoder, name));
    protobuf_append_number(&encoder->message, VALUE_TYPE_UNIT, add_string(encoder, unit));
    protobuf_append_message(&encoder->whole, PROFILE_SAMPLE_TYPE, &encoder->message);
}

// A frame is one function and one location, whose ids count from 1.
static void add_frame(struct encoder *encoder, const struct profile_frame *frame)
{
    AUTO_TEXT struct text line = {0};
    protobuf_append_number(&encoder->message, FUNCTION_ID, frame->index + 1);
    protobuf_append_number(&encoder->message, FUNCTION_NAME, add_string(encoder, frame->name));
    protobuf_append_message(&encoder->whole, PROFILE_FUNCTION, &encoder->message);
    protobuf_append_number(&line, LINE_FUNCTION, frame->index + 1);
    protobuf_append_number(&encoder->message, LOCATION_ID, frame->index + 1);
    protobuf_append_message(&encoder->message, LOCATION_LINE, &line);
    protobuf_append_message(&encoder->whole, PROFILE_LOCATION, &encoder->message);
}

static void add_sample(struct encoder *encoder, const struct profile *profile, uint32_t leaf)
{
    const struct profile_node *nodes = profile->nodes.items;
    for (uint32_t at = leaf; at != PROFILE_TOP; at = nodes[at].parent)
        protobuf_append_number(&encoder->message, SAMPLE_LOCATION, nodes[at].frame + 1);
    protobuf_append_number(&encoder->message, SAMPLE_VALUE,
                           nodes[leaf].self *
                               (profile->unit == WEIGHT_MICROSECONDS ? NS_PER_US : 1));
    if (profile->period_ns)
        protobuf_append_number(&encoder->message, SAMPLE_VALUE,
                               nodes[leaf].self * profile->period_ns);
    protobuf_append_message(&encoder->whole, PROFILE_SAMPLE, &encoder->message);
}

struct error *profile_append_pprof(const struct profile *profile, const char *name,
                                   struct text *packed)
{
    static const char *const units[] = {
        [WEIGHT_SAMPLES] = "count",
        [WEIGHT_BYTES] = "bytes",
        [WEIGHT_MICROSECONDS] = "nanoseconds",
        [WEIGHT_EVENTS] = "count",
    };
    struct encoder encoder = {0};
    add_string(&encoder, "");
    add_sample_type(&encoder, name, units[profile->unit]);
    if (profile->period_ns)
        add_sample_type(&encoder, "cpu", "nanoseconds");
    vector_each (frame, &profile->frames)
        add_frame(&encoder, *frame);
    for (uint32_t leaf = 0; leaf < profile->nodes.count; leaf++) {
        if (profile->nodes.items[leaf].self)
            add_sample(&encoder, profile, leaf);
    }
    struct error *error = protobuf_compress(&encoder.whole, packed);
    text_deinit(&encoder.whole);
    text_deinit(&encoder.message);
    return error;
}
