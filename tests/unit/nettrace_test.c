// Real streams are read in tests/e2e. These are what a runtime writes only under stress, or never.

#include "runtimes/dotnet/eventpipe/gc_events.h"
#include "tests/unit/unit.h"

enum {
    SORTED = 1 << 6
};

static void put(struct text *text, uint64_t number, size_t size)
{
    text_append_bytes(text, &number, size);
}

static void put_varint(struct text *text, uint64_t number)
{
    for (; number >= 128; number /= 128)
        put(text, number % 128 + 128, 1);
    put(text, number, 1);
}

static void put_object(struct text *stream, const char *name, struct text *contents)
{
    put(stream, 0x010505, 3);
    put(stream, UINT64_C(0x200000002), 8);
    put(stream, strlen(name), 4);
    text_append(stream, name);
    put(stream, 6, 1);
    if (!string_equal(name, "Trace")) {
        put(stream, contents->length, 4);
        put(stream, 0, -stream->length % 4);
    }
    text_append_bytes(stream, contents->data, contents->length);
    put(stream, 6, 1);
    text_deinit(contents);
}

// The event is a block of its own, so its header has every field. The type 0 describes a type.
static void put_record(struct text *stream, unsigned type, unsigned thread, unsigned number,
                       uint64_t time, unsigned flags, struct bytes payload)
{
    struct text block = {0};
    put(&block, 0x10004, 4);
    put(&block, 0x87 | flags, 1);
    const uint64_t fields[] = {type, number - 1, thread, 0, thread, time, payload.size};
    array_each (field, fields)
        put_varint(&block, *field);
    text_append_bytes(&block, payload.data, payload.size);
    put_object(stream, type ? "EventBlock" : "MetadataBlock", &block);
}

static void put_event(struct text *stream, unsigned thread, unsigned number, uint64_t time,
                      unsigned flags)
{
    put_record(stream, 1, thread, number, time, flags, (struct bytes){(const uint8_t *)"abc", 3});
}

// Thread 7 loses its second and third events, and thread 8 its last.
static void put_example(struct text *stream)
{
    static const uint8_t type[32] = {1, 0, 0, 0, 'P', 0, 0, 0, 42};
    struct text contents = {0};
    text_append_bytes(stream, "Nettrace\x14\0\0\0!FastSerialization.1", 32);
    const uint64_t trace[] = {0, 0, 0, 1000000000, 8, 0};
    text_append_bytes(&contents, trace, sizeof(trace));
    put_object(stream, "Trace", &contents);
    put_record(stream, 0, 0, 1, 0, 0, (struct bytes){type, sizeof(type)});
    put_event(stream, 7, 1, 10, SORTED);
    put_event(stream, 7, 4, 40, 0);
    put_event(stream, 8, 1, 20, SORTED);
    put_event(stream, 8, 2, 30, 0);
    put(&contents, 50, 8);
    put(&contents, 1, 4);
    put(&contents, 8, 8);
    put(&contents, 3, 4);
    put_object(stream, "SPBlock", &contents);
    put_event(stream, 8, 4, 60, 0);
    put(stream, 1, 1);
}

static struct error *describe(struct bytes stream, size_t piece, struct text *description)
{
    CLEANUP(nettrace_reader_deinit) struct nettrace_reader reader = {0};
    for (size_t offset = 0; offset < stream.size; offset += piece) {
        TRY(nettrace_feed(&reader, bytes_slice(stream, offset, piece)));
        for (const struct nettrace_event *event;; nettrace_skip(&reader)) {
            TRY(nettrace_peek(&reader, &event));
            if (!event)
                break;
            if (event->type)
                text_format(description, "%s%u@", event->type->provider, event->type->id);
            else
                text_format(description, "lost %d@", (int)event->lost);
            text_format(description, "%d ", (int)event->time_ns);
        }
    }
    return NULL;
}

TEST(events_and_losses_come_in_order_however_the_bytes_do)
{
    AUTO_TEXT struct text stream = {0};
    put_example(&stream);
    for (size_t piece = 1; piece <= stream.length; piece++) {
        AUTO_TEXT struct text found = {0};
        assert_succeeds(describe(text_bytes(&stream), piece, &found));
        assert_string_equal(text_string(&found),
                            "P42@10 P42@20 P42@30 lost 2@40 P42@40 lost 1@50 P42@60 ");
    }
}

TEST(damage_is_an_error_of_the_stream)
{
    uint64_t seed = 1;
    unsigned refused = 0;
    for (unsigned round = 0; round < 5000; round++) {
        AUTO_TEXT struct text stream = {0};
        AUTO_TEXT struct text found = {0};
        put_example(&stream);
        for (unsigned i = 0; i <= round % 3; i++)
            stream.data[next_random(&seed) % stream.length] = (char)next_random(&seed);
        AUTO_ERROR struct error *error = describe(text_bytes(&stream), 1 + round % 200, &found);
        assert_true(!error || error->code == ERROR_CORRUPT || error->code == ERROR_UNSUPPORTED);
        refused += error != NULL;
    }
    assert_true(refused > 1000);
}

static enum news_kind tell(struct gc_events *events, uint32_t id, uint32_t number)
{
    const uint32_t payload[4] = {number};
    struct nettrace_type type = {.provider = gc_events_provider(10).name, .id = id};
    struct nettrace_event event = {.type = &type,
                                   .payload = {(const uint8_t *)payload, sizeof(payload)}};
    struct object_news news = {0};
    assert_succeeds(gc_events_read(events, &event, &news));
    return news.kind;
}

TEST(a_collection_that_is_missing_or_has_no_end_is_a_loss)
{
    enum {
        START = 1,
        END = 2,
    };
    CLEANUP(gc_events_deinit) struct gc_events events = {0};
    assert_int_equal(tell(&events, START, 5), NEWS_NOTHING);
    assert_int_equal(tell(&events, END, 5), NEWS_COLLECTION);
    assert_int_equal(tell(&events, START, 7), NEWS_LOSS);
    assert_int_equal(events.collections, 5);
    assert_int_equal(tell(&events, START, 8), NEWS_LOSS);
    assert_int_equal(tell(&events, END, 8), NEWS_COLLECTION);
    assert_int_equal(events.collections, 8);
}

int run_nettrace_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(events_and_losses_come_in_order_however_the_bytes_do),
        cmocka_unit_test(damage_is_an_error_of_the_stream),
        cmocka_unit_test(a_collection_that_is_missing_or_has_no_end_is_a_loss),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
