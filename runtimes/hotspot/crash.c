#include "runtimes/hotspot/crash.h"

#include <inttypes.h>

// VMErrorType. Any lower id is a signal's number.
#define INTERNAL_ERROR 0xe0000000U
#define OUT_OF_JAVA_MEMORY 0xe0000004U

#define OUT_OF_MEMORY_PREFIX "OutOfMemory encountered: "

enum {
    LONGEST_MESSAGE = 1024
};

static struct error *read_message(struct hotspot *jvm, uint64_t id, struct text *message)
{
    uint64_t address;
    if (id > INTERNAL_ERROR && id < OUT_OF_JAVA_MEMORY) {
        uint64_t size;
        TRY(layout_read_word(&jvm->layout, JVM_ERROR_SIZE, 0, &size));
        text_format(message, "the system refused %" PRIu64 " bytes: ", size);
    }
    TRY(layout_read_word(&jvm->layout, JVM_ERROR_MESSAGE, 0, &address));
    if (address && id == INTERNAL_ERROR) {
        TRY(target_read_string(jvm->target, address, LONGEST_MESSAGE, message));
        text_append(message, ": ");
    }
    TRY(layout_get(&jvm->layout, JVM_ERROR_DETAIL, &address));
    return target_read_string(jvm->target, address, LONGEST_MESSAGE, message);
}

struct error *java_fatal_errors(void *instance, bool thorough, fatal_error_visitor *visit,
                                void *context)
{
    (void)thorough;
    struct hotspot *jvm = instance;
    uint64_t id;
    uint64_t thread;
    if (failed(layout_read(&jvm->layout, JVM_ERROR_ID, 0, sizeof(uint32_t), &id)) ||
        id < INTERNAL_ERROR)
        return NULL;
    AUTO_TEXT struct text message = {0};
    TRY(layout_read_word(&jvm->layout, JVM_ERROR_THREAD_ID, 0, &thread));
    TRY(read_message(jvm, id, &message));
    struct fatal_error fatal = {.reason = id == INTERNAL_ERROR ? "internal error" : "out of memory",
                                .thread = target_shown_thread_id(jvm->target, thread),
                                .message = text_string(&message)};
    const char *cause = strstr(fatal.message, OUT_OF_MEMORY_PREFIX);
    if (cause) {
        fatal.reason = "out of memory";
        fatal.type = "java.lang.OutOfMemoryError";
        fatal.message = cause + strlen(OUT_OF_MEMORY_PREFIX);
    }
    return visit(context, &fatal);
}
