#include "runtimes/hotspot/hprof/shortage.h"

#include "runtimes/hotspot/exceptions/shortage.h"
#include "runtimes/hotspot/hprof/threads.h"

enum {
    FULL_PERCENT = 85,
    ROOMY_PERCENT = 50,
    LAST_WITH_CLASSES_ABOVE =
        8, // This version keeps its classes in the last GiB that it can reach.
};

static const char *const definers[] = {
    "java.lang.ClassLoader.defineClass?",
    "java.lang.reflect.Proxy.defineClass0",
    "*.misc.Unsafe.define*Class*",
};

// The JVM places a heap so that it ends where compressed references do: at 4 GiB if it fits there,
// and else at the end of their reach. The result is false if the heap was placed in another way.
static bool measure_fullness(const struct heap_dump *dump, unsigned *percent)
{
    const struct hprof_index *index = &dump->index;
    uint64_t start = dump->image.regions.items->start;
    uint64_t highest = vector_last(&dump->image.regions)->end;
    uint64_t end = 4 * GIB;
    uint64_t used = 0;
    if (highest > end)
        end = end * index->layout.alignment -
              (dump->jvm.version <= LAST_WITH_CLASSES_ABOVE ? GIB : 0);
    if (index->layout.is_guess || index->layout.reference_size != sizeof(uint32_t) ||
        index->records.id_size != sizeof(uint64_t) || highest > end || is_partial(&index->omission))
        return false;
    hprof_each_class (class, &index->classes)
        used += class->bytes;
    *percent = (unsigned)(used * 100 / (end - start));
    return true;
}

static enum exhausted_memory judge(const struct heap_dump *dump, const char *asker,
                                   struct text *detail)
{
    bool was_defining = false;
    unsigned percent = 0;
    array_each (glob, definers)
        was_defining |= glob_match(*glob, asker);
    bool is_measured = measure_fullness(dump, &percent);
    text_append(detail, "a heap dump does not say which memory ran out, or how much was asked for");
    if (was_defining)
        text_append(detail, "; the thread was defining a class, which takes metaspace");
    if (is_measured)
        text_format(detail, "; by their addresses, the objects fill about %u%% of the heap",
                    percent);
    if (is_measured && was_defining && percent < ROOMY_PERCENT)
        return EXHAUSTED_TYPE_DATA;
    return !was_defining && percent >= FULL_PERCENT ? EXHAUSTED_HEAP : EXHAUSTED_UNRECORDED;
}

struct stack_top {
    struct heap_dump *dump;
    const char *functions[2];
    size_t count;
};

static struct error *note_frame(void *context, const struct physical_frame *frame)
{
    struct stack_top *top = context;
    struct source_chain chain = {0};
    TRY(dump_frame_sources(top->dump, frame, &chain));
    top->functions[top->count++] = chain.count > 0 ? chain.positions[0].function : "";
    return top->count == ARRAY_SIZE(top->functions) ? error_stop() : NULL;
}

// Under -XX:+HeapDumpOnOutOfMemoryError, the JVM puts the error's constructor on top of the stack.
struct error *dump_fatal_errors(void *instance, bool thorough, fatal_error_visitor *visit,
                                void *context)
{
    (void)thorough;
    struct heap_dump *dump = instance;
    vector_each (thread, target_threads(dump->jvm.target)) {
        struct stack_top top = {dump, {"", ""}, 0};
        TRY(error_keep_fatal(dump_listed_frames(dump, thread->id, note_frame, &top)));
        if (!string_equal(top.functions[0], OUT_OF_MEMORY_ERROR ".<init>"))
            continue;
        AUTO_TEXT struct text detail = {0};
        struct fatal_error fatal = {
            .reason = "out of memory", .thread = thread->id, .type = OUT_OF_MEMORY_ERROR};
        fatal.shortage.memory = judge(dump, top.functions[1], &detail);
        fatal.detail = text_string(&detail);
        return visit(context, &fatal);
    }
    return NULL;
}
