#include "runtimes/hotspot/heap/causes.h"

#include "runtimes/hotspot/heap/rows.h"

enum {
    MOST_CAUSES = 64,
    LONGEST_NAME = 80,
};

static const struct {
    const char *name;
    const char *explanation;
} explanations[] = {
    {"System.gc()", "the program asked for it"},
    {"Diagnostic Command", "jcmd asked for it"},
    {"Heap Inspection Initiated GC", "a tool asked for a histogram"},
    {"Heap Dump Initiated GC", "a heap dump is being written"},
    {"JvmtiEnv ForceGarbageCollection", "an agent asked for it"},
    {"GCLocker Initiated GC", "it was put off while native code held an array"},
    {"Allocation Failure", "there was no room for a new object"},
    {"Ergonomics", "the old generation would not hold the next survivors"},
    {"Metadata GC Threshold", "loaded classes passed their threshold"},
    {"Metadata GC Clear Soft References", "there was no room for a class"},
    {"Last ditch collection", "there was no room for a class"},
    {"CodeCache GC Threshold", "compiled code passed its threshold"},
    {"CodeCache GC Aggressive", "the code cache is nearly full"},
    {"G1 Evacuation Pause", "eden was full"},
    {"G1 Preventive Collection", "few regions were left for survivors"},
    {"G1 Compaction Pause", "a young collection did not free enough"},
    {"G1 Humongous Allocation", "an object of half a region or more was needed"},
    {"G1 Periodic Collection", "the heap was idle"},
    {"Concurrent GC", "the collector's own rules called for it"},
    {"Upgrade To Full GC", "a lesser collection did not free enough"},
    {"Timer", "the set interval had passed"},
    {"Warmup", "the collector had no figures to go by yet"},
    {"Allocation Rate", "at this rate the heap would fill before a collection could end"},
    {"Allocation Stall", "a thread is waiting for memory"},
    {"Proactive", "it costs little now"},
    {"High Usage", "the heap is nearly full"},
};

const char *cause_explanation(const char *name)
{
    array_each (known, explanations) {
        if (string_equal(known->name, name))
            return known->explanation;
    }
    return NULL;
}

struct error *cause_set_by_name(struct hotspot *jvm, const char *name,
                                struct collection_record *record)
{
    if (!*name || string_equal(name, "No GC"))
        return NULL;
    array_each (known, explanations) {
        if (string_equal(known->name, name)) {
            record->reason = cell_text(known->name);
            record->explanation = cell_text(known->explanation);
            return NULL;
        }
    }
    record->reason = cell_text(ALLOCATED(arena_string(&jvm->arena, name)));
    return NULL;
}

// The numbers change even between patch releases, so they are read from the function that names
// them, each of whose cases returns a string.
static struct error *read_names(struct hotspot *jvm)
{
    uint64_t function;
    AUTO_VECTOR instructions code = {0};
    TRY(layout_get(&jvm->layout, JVM_CAUSE_NAMES, &function));
    TRY(module_disassemble(jvm->module, function, &code));
    for (uint32_t number = 0; code.count > 0 && number < MOST_CAUSES; number++) {
        AUTO_TEXT struct text name = {0};
        uint64_t branch = jvm->processor->find_case(jvm, &code, number);
        if (branch < function || branch > vector_last(&code)->address)
            break;
        uint64_t string = first_address_taken(&code, branch);
        if (!error_consume(target_read_string(jvm->target, string, LONGEST_NAME, &name)))
            TRY(map_put(&jvm->causes, number, ALLOCATED(text_keep(&name, &jvm->arena))));
    }
    return NULL;
}

struct error *cause_set_by_number(struct hotspot *jvm, uint32_t number,
                                  struct collection_record *record)
{
    if (jvm->causes.count == 0)
        TRY(error_keep_fatal(read_names(jvm)));
    const char *name = map_get(&jvm->causes, number);
    return name ? cause_set_by_name(jvm, name, record) : NULL;
}
