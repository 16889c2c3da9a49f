#include "runtimes/hotspot/hangs/runtime_waits.h"

#include "runtimes/hotspot/hangs/rows.h"
#include "runtimes/hotspot/heap/rows.h"
#include "runtimes/hotspot/stack_maps/rows.h"
#include "runtimes/hotspot/virtual/rows.h"
#include "runtimes/hotspot/vm/fields.h"
#include "runtimes/hotspot/vm/threads.h"

enum {
    LARGEST_THREAD = 1 << 14,
};

static struct error *has_state(struct hotspot *jvm, const struct locker *locker, size_t row,
                               bool *has)
{
    uint64_t state;
    uint64_t wanted;
    TRY(layout_read(&jvm->layout, JVM_THREAD_STATE, locker->record.address, sizeof(int32_t),
                    &state));
    TRY(layout_get(&jvm->layout, row, &wanted));
    *has = state == wanted;
    return NULL;
}

static struct error *waits_at_class_lock(struct hotspot *jvm, const struct locker *locker,
                                         uint64_t class, bool *waits)
{
    const struct type *reference;
    uint64_t awaited;
    uint64_t mirror;
    uint64_t lock;
    TRY(layout_read_word(&jvm->layout, JVM_THREAD_WAITING_MONITOR, locker->record.address,
                         &awaited));
    if (!awaited)
        return NULL;
    TRY(jvm_read_handle(jvm, JVM_MONITOR_OBJECT, awaited, &awaited));
    TRY(class_follow(jvm, class, LINK_MIRROR, &mirror));
    TRY(layout_read(&jvm->layout, JVM_MIRROR_LOCK_OFFSET, 0, sizeof(int32_t), &lock));
    TRY(descriptor_stored_type(jvm, "[I", &reference));
    TRY(value_bits(jvm->target, value_at(reference, mirror + lock), &lock));
    *waits = lock == awaited;
    return NULL;
}

// A JavaThread notes the class that it waits for, in a member that the JVM does not publish.
static struct error *awaits_class(struct hotspot *jvm, const struct locker *locker, uint64_t class,
                                  bool *awaits)
{
    uint64_t words[LARGEST_THREAD / sizeof(uint64_t)];
    uint64_t size;
    bool is_blocked;
    *awaits = false;
    TRY(has_state(jvm, locker, JVM_STATE_BLOCKED, &is_blocked));
    if (!is_blocked)
        return NULL;
    if (jvm->traits.waits_at_class_lock)
        return waits_at_class_lock(jvm, locker, class, awaits);
    TRY(layout_get(&jvm->layout, JVM_JAVA_THREAD_SIZE, &size));
    size = min_u64(size, sizeof(words));
    TRY(target_read(jvm->target, locker->record.address, size, words));
    for (size_t i = 0; i < size / sizeof(*words); i++)
        *awaits |= words[i] == class;
    return NULL;
}

static struct error *visit_class(void *context, uint64_t address)
{
    struct java_search *search = context;
    struct hotspot *jvm = search->jvm;
    struct java_class *class;
    uint64_t state;
    uint64_t initialising;
    uint64_t initialiser;
    TRY(class_find(jvm, address, &class));
    if (class->layout < 0)
        return NULL;
    TRY(layout_get(&jvm->layout, JVM_STATE_INITIALISING, &initialising));
    TRY(layout_read(&jvm->layout, JVM_CLASS_STATE, address, 1, &state));
    if (state != initialising)
        return NULL;
    TRY(layout_read_word(&jvm->layout, JVM_CLASS_INITIALISER, address, &initialiser));
    vector_each (locker, &search->lockers) {
        bool is_holder = locker->record.address == initialiser;
        bool is_waiter = false;
        if (!is_holder)
            TRY(awaits_class(jvm, locker, address, &is_waiter));
        struct lock_use use = {.object = address,
                               .kind = LOCK_CLASS,
                               .part = is_holder ? PART_HOLDS : PART_WAITS,
                               .thread = locker->id,
                               .title = class->name};
        if (is_holder || is_waiter)
            TRY(search->visit(search->context, &use));
    }
    return NULL;
}

struct error *runtime_waits_visit_classes(struct java_search *search)
{
    return classes_each(search->jvm, visit_class, search);
}

static struct error *consider_frame(void *context, const struct frame *frame)
{
    bool *has_stopped = context;
    *has_stopped =
        frame->function && (string_starts_with(frame->function, "SafepointSynchronize::block") ||
                            string_starts_with(frame->function, "SafepointMechanism::process") ||
                            string_starts_with(frame->function, "VMThread::execute"));
    return *has_stopped || frame->is_managed ? error_stop() : NULL;
}

// A thread that is blocked for any other reason, or is in native code, is of no concern.
static struct error *visit_safepoint_part(struct java_search *search, const struct locker *locker,
                                          struct lock_use use)
{
    struct hotspot *jvm = search->jvm;
    struct partial ending = {0};
    bool is_blocked;
    bool is_native;
    bool has_stopped = false;
    TRY(has_state(jvm, locker, JVM_STATE_BLOCKED, &is_blocked));
    TRY(has_state(jvm, locker, JVM_STATE_IN_NATIVE, &is_native));
    vector_each (thread, target_threads(jvm->target)) {
        if (thread->own_id == locker->record.id && is_blocked)
            TRY(error_ignore(
                stack_each_frame(jvm->program, thread, consider_frame, &has_stopped, &ending),
                ERROR_STOP));
    }
    use.thread = locker->id;
    use.part = has_stopped ? PART_WAITS : PART_READS;
    return has_stopped || (!is_blocked && !is_native) ? search->visit(search->context, &use) : NULL;
}

struct error *runtime_waits_visit_safepoint(struct java_search *search)
{
    struct hotspot *jvm = search->jvm;
    struct lock_use use = {.kind = LOCK_SAFEPOINT, .part = PART_WAITS, .title = "safepoint"};
    uint64_t word;
    TRY(layout_read(&jvm->layout, JVM_SAFEPOINT_STATE, 0, sizeof(int32_t), &word));
    if (word != SYNCHRONIZING)
        return NULL;
    TRY(layout_read_word(&jvm->layout, JVM_VM_THREAD, 0, &word));
    TRY(jvm_thread_read_id(jvm, word, &use.thread));
    TRY(search->visit(search->context, &use));
    vector_each (locker, &search->lockers)
        TRY(visit_safepoint_part(search, locker, use));
    return NULL;
}
