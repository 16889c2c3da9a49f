#include "runtimes/hotspot/exceptions/crash.h"

#include <inttypes.h>

#include "runtimes/hotspot/exceptions/rows.h"
#include "runtimes/hotspot/exceptions/shortage.h"
#include "runtimes/hotspot/vm/classes.h"
#include "runtimes/hotspot/vm/threads.h"

// These are values of VMErrorType. Any lower id is a signal's number.
#define INTERNAL_ERROR 0xe0000000U
#define OUT_OF_JAVA_MEMORY 0xe0000004U

#define OUT_OF_MEMORY_PREFIX "OutOfMemory encountered: "

enum {
    LONGEST_MESSAGE = 1024,
    LARGEST_FRAME = 4096,
};

static struct error *read_message(struct hotspot *jvm, uint64_t record, uint64_t id,
                                  struct text *message, uint64_t *size)
{
    uint64_t address;
    if (id > INTERNAL_ERROR && id < OUT_OF_JAVA_MEMORY) {
        TRY(layout_read_word(&jvm->layout, JVM_ERROR_SIZE, record, size));
        text_format(message, "the system refused %" PRIu64 " bytes: ", *size);
    }
    TRY(layout_read_word(&jvm->layout, JVM_ERROR_MESSAGE, record, &address));
    if (address && id == INTERNAL_ERROR) {
        TRY(target_read_string(jvm->target, address, LONGEST_MESSAGE, message));
        text_append(message, ": ");
    }
    // An error object points to its detail, and for a shortage has only the message.
    if (!record)
        TRY(layout_get(&jvm->layout, JVM_ERROR_DETAIL, &address));
    else if (id == INTERNAL_ERROR)
        TRY(layout_read_word(&jvm->layout, JVM_ERROR_DETAIL, record, &address));
    return address ? target_read_string(jvm->target, address, LONGEST_MESSAGE, message) : NULL;
}

struct request_search {
    struct hotspot *jvm;
    uint64_t thread; // It is the JavaThread.
    struct java_class *class;
    uint64_t words;
};

static bool read_request(struct request_search *search, uint64_t allocator)
{
    struct hotspot *jvm = search->jvm;
    uint64_t word;
    return !error_consume(layout_read_word(&jvm->layout, JVM_ALLOCATOR_THREAD, allocator, &word)) &&
           word == search->thread &&
           !error_consume(
               layout_read_word(&jvm->layout, JVM_ALLOCATOR_WORDS, allocator, &search->words)) &&
           !error_consume(layout_read_word(&jvm->layout, JVM_ALLOCATOR_CLASS, allocator, &word)) &&
           !error_consume(class_find(jvm, word, &search->class));
}

// The allocator's frame has an Allocation, which points to the request and to the thread.
static struct error *search_frame(void *context, const struct physical_frame *frame)
{
    struct request_search *search = context;
    struct hotspot *jvm = search->jvm;
    struct place place;
    TRY(program_place(jvm->program, frame->address - frame->is_return_address, &place));
    if (!place.module)
        return error_stop();
    if (!place.name || !string_equal(place.name, "MemAllocator::allocate"))
        return NULL;
    uint64_t top = target_stack_pointer(jvm->target, &frame->registers);
    for (uint64_t slot = top; slot < min_u64(frame->frame_address, top + LARGEST_FRAME);
         slot += sizeof(slot)) {
        uint64_t allocator;
        uint64_t thread;
        TRY(layout_read_word(&jvm->layout, JVM_ALLOCATION_ALLOCATOR, slot, &allocator));
        TRY(layout_read_word(&jvm->layout, JVM_ALLOCATION_THREAD, slot, &thread));
        if (thread == search->thread && allocator - frame->frame_address < LARGEST_FRAME &&
            read_request(search, allocator))
            break;
    }
    return error_stop();
}

// This says nothing unless the heap refused an object.
static struct error *describe_request(struct hotspot *jvm, struct fatal_error *fatal,
                                      struct text *detail)
{
    const struct thread *thread = target_find_thread(jvm->target, fatal->thread);
    struct partial ending = {0};
    if (!thread)
        return NULL;
    TRY(thread_table_load(&jvm->threads, java_threads_list, jvm));
    struct request_search search = {jvm, thread_table_find(&jvm->threads, thread->own_id), NULL, 0};
    TRY(error_ignore(stack_unwind(jvm->program, thread, search_frame, &search, &ending),
                     ERROR_STOP));
    if (!search.class)
        return NULL;
    text_format(detail, "the heap had no room for a new %s", search.class->name);
    fatal->detail = detail->data;
    fatal->requested = search.words * sizeof(uint64_t);
    return NULL;
}

// Beside an error object, the variable has a pthread_t.
static struct error *read_thread_id(struct hotspot *jvm, uint64_t record, uint64_t *id)
{
    if (!record)
        return layout_read_word(&jvm->layout, JVM_ERROR_THREAD_ID, 0, id);
    TRY(layout_read_word(&jvm->layout, JVM_ERROR_THREAD, record, id));
    return *id ? jvm_thread_read_id(jvm, *id, id) : NULL;
}

struct error *java_fatal_errors(void *instance, bool thorough, fatal_error_visitor *visit,
                                void *context)
{
    struct hotspot *jvm = instance;
    uint64_t id;
    uint64_t thread;
    uint64_t record = 0;
    if (jvm->traits.has_error_object &&
        (error_consume(layout_read_word(&jvm->layout, JVM_ERROR_OBJECT, 0, &record)) || !record))
        return NULL;
    if (error_consume(layout_read(&jvm->layout, JVM_ERROR_ID, record, sizeof(uint32_t), &id)) ||
        id < INTERNAL_ERROR)
        return NULL;
    AUTO_TEXT struct text message = {0};
    AUTO_TEXT struct text detail = {0};
    uint64_t refused = 0;
    TRY(read_thread_id(jvm, record, &thread));
    TRY(read_message(jvm, record, id, &message, &refused));
    struct fatal_error fatal = {.reason = id == INTERNAL_ERROR ? "internal error" : "out of memory",
                                .thread = target_shown_thread_id(jvm->target, thread),
                                .message = text_string(&message),
                                .requested = refused};
    const char *cause = strstr(fatal.message, OUT_OF_MEMORY_PREFIX);
    if (cause) {
        fatal.reason = "out of memory";
        fatal.type = OUT_OF_MEMORY_ERROR;
        fatal.message = cause + strlen(OUT_OF_MEMORY_PREFIX);
        fatal.shortage = java_find_shortage(fatal.message);
    } else if (id != INTERNAL_ERROR) {
        fatal.shortage.memory = EXHAUSTED_NATIVE;
    }
    if (cause && thorough)
        TRY(error_keep_fatal(describe_request(jvm, &fatal, &detail)));
    return visit(context, &fatal);
}
