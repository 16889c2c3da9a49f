#include "runtimes/hotspot/old_versions.h"

#include "runtimes/hotspot/code/rows.h"
#include "runtimes/hotspot/exceptions/rows.h"
#include "runtimes/hotspot/hangs/rows.h"
#include "runtimes/hotspot/heap/rows.h"
#include "runtimes/hotspot/live/rows.h"
#include "runtimes/hotspot/objects/rows.h"
#include "runtimes/hotspot/stack_maps/rows.h"

enum {
    OLDEST_UPDATE_OF_8 = 192,

    // This update brought the Flight Recorder, which changed the tracers.
    FIRST_UPDATE_WITH_RECORDER = 262,

    // JDK 8 publishes only the size of a region's record, which vouches for the table's offsets.
    REGION_SIZE_OF_8 = 0x1e8,
};

#define TRAITS_OF_BOTH                                                                             \
    .names_flag_types = true, .has_bare_references = true, .has_root_variables = true,             \
    .has_untagged_handles = true, .links_threads = true, .has_monitor_blocks = true,               \
    .waits_at_class_lock = true, .has_space_managers = true, .has_one_mutator_region = true,       \
    .keeps_all_archived = true, .keeps_cause_when_full = true

static const struct jvm_traits traits_of_11 = {TRAITS_OF_BOTH, .names_anonymous_by_address = true};

static const struct jvm_traits traits_of_8 = {
    TRAITS_OF_BOTH,
    .has_bare_class_references = true,
    .has_handle_blocks = true,
    .frames_lack_mirror = true,
    .has_mutable_maps = true,
    .pools_point_to_classes = true,
    .records_name_indexes = true,
    .maps_omit_next = true,
    .numbers_tracers = true,
    .has_error_object = true,
    .has_sparse_flags = true,
    .lacks_modules = true,
    .falls_back_to_eden = true,
};

#define KNOWN(CLASS) "SystemDictionary::_well_known_klasses[SystemDictionary::" CLASS "_klass_knum]"

// The first name that the JVM publishes counts.
static const struct {
    size_t row;
    const char *name;
} published_names[] = {
    {JVM_FLAGS, "Flag::flags"},
    {JVM_FLAG_COUNT, "Flag::numFlags"},
    {JVM_FLAG_SIZE, "sizeof Flag"},
    {JVM_FLAG_NAME, "Flag::_name"},
    {JVM_FLAG_TYPE, "Flag::_type"},
    {JVM_FLAG_ADDRESS, "Flag::_addr"},
    {JVM_FLAG_BITS, "Flag::_flags"},
    {JVM_REFERENCE_BASE, "Universe::_narrow_oop._base"},
    {JVM_REFERENCE_SHIFT, "Universe::_narrow_oop._shift"},
    {JVM_CLASS_BASE, "Universe::_narrow_klass._base"},
    {JVM_CLASS_SHIFT, "Universe::_narrow_klass._shift"},
    {JVM_KNOWN_OBJECT, KNOWN("Object")},
    {JVM_KNOWN_STRING, KNOWN("String")},
    {JVM_KNOWN_CLASS, KNOWN("Class")},
    {JVM_THREAD_LIST, "Threads::_thread_list"},
    {JVM_LOADER_IS_HIDDEN, "ClassLoaderData::_is_anonymous"},
    {JVM_CLASS_LOADER, "InstanceKlass::_class_loader_data"},
    {JVM_CLASS_VTABLE_LENGTH, "InstanceKlass::_vtable_len"},
    {JVM_ARRAY_LENGTH, "GenericGrowableArray::_len"},
    {JVM_COMPILED_HANDLER_OFFSET, "nmethod::_deoptimize_offset"},
    {JVM_COMPILED_HANDLE_HANDLER_OFFSET, "nmethod::_deoptimize_mh_offset"},
    {JVM_MAPS_COUNT, "OopMapSet::_om_count"},
    {JVM_MAP_COUNT, "OopMap::_omv_count"},
    {JVM_G1_BOTTOM, "Space::_bottom"},
    {JVM_G1_TOP, "G1ContiguousSpace::_top"},
    {JVM_G1_TOP, "G1OffsetTableContigSpace::_top"},
    {JVM_G1_END, "Space::_end"},
    {JVM_G1_ALLOCATOR, "G1CollectedHeap::_allocator"},
    {JVM_PARALLEL_BOTTOM, "ImmutableSpace::_bottom"},
    {JVM_PARALLEL_END, "ImmutableSpace::_end"},
    {JVM_SERIAL_YOUNG, "GenCollectedHeap::_gens"},
    {JVM_SERIAL_OLD_SPACE, "OneContigSpaceCardGeneration::_the_space"},
    {JVM_BUFFER_PREFETCH_RESERVE, "Abstract_VM_Version::_reserve_for_allocation_prefetch"},
    {JVM_CARDS, "CardTableModRefBS::_byte_map"},
    {JVM_CARDS_SIZE, "CardTableModRefBS::_byte_map_size"},
    {JVM_MONITORS, "ObjectSynchronizer::gBlockList"},
    {JVM_MONITOR_NEXT, "ObjectMonitor::FreeNext"},
    {JVM_THREAD_PENDING_MONITOR, "Thread::_current_pending_monitor"},
    {JVM_THREAD_WAITING_MONITOR, "Thread::_current_waiting_monitor"},
};

static const struct {
    size_t row;
    const char *name;
} symbols[] = {
    {JVM_NEW_BUFFER, "AllocTracer::send_allocation_in_new_tlab_event"},
    {JVM_OUTSIDE_BUFFER, "AllocTracer::send_allocation_outside_tlab_event"},
    {JVM_SHARED_BASE, "MetaspaceObj::_shared_metaspace_base"},
    {JVM_SHARED_TOP, "MetaspaceObj::_shared_metaspace_top"},
    {JVM_METASPACE, "Metaspace::_space_list"},
    {JVM_CLASS_SPACE, "Metaspace::_class_space_list"},
    {JVM_ERROR_THREAD_ID, "VMError::first_error_tid"},
};

// The version publishes the row, or has no such thing.
#define NONE UINT64_MAX

// clang-format off
static const struct {
    size_t row;
    uint64_t of_8;
    uint64_t of_11;
} values[] = {
    {JVM_LOADER_CLASSES,         0x28,  NONE},
    {JVM_LOADER_IS_HIDDEN,       0x22,  NONE},
    {JVM_CLASS_NEXT,             0x88,  NONE},

    {JVM_STUB_NEXT,              0,     0},
    {JVM_STUB_NAME,              0x10,  0x10},
    {JVM_STUB_START,             0x20,  0x18},
    {JVM_STUB_END,               0x28,  0x20},

    {JVM_CALL_THREAD,            0,     0},
    {JVM_CALL_HANDLES,           8,     8},
    {JVM_CALL_RECEIVER,          0x18,  0x18},
    {JVM_HANDLES_SET_ASIDE,      0x10,  0x10},
    {JVM_THREAD_RESULT,          0x18,  0x18},
    {JVM_THREAD_AREA,            0x10,  0x10},
    {JVM_AREA_FIRST,             8,     8},
    {JVM_AREA_CURRENT,           0x10,  0x10},
    {JVM_AREA_TOP,               0x18,  0x18},
    {JVM_AREA_CHUNK_NEXT,        0,     0},
    {JVM_AREA_CHUNK_LENGTH,      8,     8},
    {JVM_AREA_CHUNK_SIZE,        0x10,  0x10},

    {JVM_G1_TYPE,                0x140, NONE},
    {JVM_G1_FREE,                0,     NONE},
    {JVM_G1_YOUNG,               2,     NONE},
    {JVM_G1_STARTS,              4,     NONE},
    {JVM_G1_CONTINUES,           5,     NONE},
    {JVM_G1_MARKED_UNTIL,        0x1c0, 0x158},
    {JVM_G1_MARKER_HEAP,         8,     8},
    {JVM_G1_MARKER_BITMAP,       0x88,  0x18},
    {JVM_G1_MARKER_PREVIOUS,     0x138, 0x88},
    {JVM_G1_MARKER_NEXT,         0x140, 0x90},
    {JVM_BITMAP_COVERED,         0,     0},
    {JVM_BITMAP_WORDS,           0x20,  0},
    {JVM_BUFFER_TRUE_END,        0,     8},
    {JVM_LOADER_HANDLES,         0x30,  NONE},
    {JVM_LOADER_DEPENDENCIES,    8,     NONE},
    {JVM_HANDLE_CHUNK_SLOTS,     0,     0},
    {JVM_HANDLE_CHUNK_CAPACITY,  32,    32},
    {JVM_HANDLE_CHUNK_COUNT,     0x100, 0x100},
    {JVM_HANDLE_CHUNK_NEXT,      0x108, 0x108},
    {JVM_STORAGE_NAME,           NONE,  0},
    {JVM_STORAGE_ARRAY,          NONE,  8},
    {JVM_STORAGE_ARRAY_CAPACITY, NONE,  0},
    {JVM_STORAGE_ARRAY_COUNT,    NONE,  8},
    {JVM_STORAGE_ARRAY_SIZE,     NONE,  0x18},
    {JVM_STORAGE_BLOCK_SLOTS,    NONE,  0},
    {JVM_STORAGE_BLOCK_IN_USE,   NONE,  0x200},
    {JVM_NAMED_THREAD_COLLECTION, NONE, 8},
    {JVM_TRACER_NUMBER,          8,     NONE},
    {JVM_TRACER_CAUSE,           0x10,  0xc},
    {JVM_TRACER_BEGAN,           0x18,  0x10},
    {JVM_METASPACE_FIRST,        0,     0},
    {JVM_METASPACE_NEXT,         0,     0},
    {JVM_METASPACE_BASE,         0x18,  0x10},
    {JVM_METASPACE_BYTES,        0x20,  0x18},

    {JVM_LOADER_METASPACE,       0x10,  0x10},
    {JVM_LOADER_MAIN_ARENA,      0,     0x10},
    {JVM_LOADER_CLASS_ARENA,     8,     0x18},
    {JVM_MANAGER_USED,           0x38,  0x30},

    {JVM_POOL_VERSION,           4,     4},
    {JVM_ALLOCATOR_THREAD,       NONE,  0x10},
    {JVM_ALLOCATOR_CLASS,        NONE,  0x18},
    {JVM_ALLOCATOR_WORDS,        NONE,  0x20},
    {JVM_ALLOCATION_ALLOCATOR,   NONE,  0},
    {JVM_ALLOCATION_THREAD,      NONE,  8},
    {JVM_ERROR_ID,               0,     NONE},
    {JVM_ERROR_MESSAGE,          8,     NONE},
    {JVM_ERROR_DETAIL,           0x10,  NONE},
    {JVM_ERROR_THREAD,           0x18,  NONE},
    {JVM_ERROR_SIZE,             0x58,  NONE},

    {JVM_G1_PAUSE_TYPE,          0x5c,  0x54},
    {JVM_G1_MIXED_PAUSE,         3,     3},
    {JVM_G1_ALLOCATOR_HEAP,      8,     0},
    {JVM_G1_NODES,               0x18,  0x10},
    {JVM_G1_NODE_REGION,         8,     8},
    {JVM_G1_NODE_RETAINED,       NONE,  0x38},
    {JVM_OPERATION_CALLER,       8,     8},
};
// clang-format on

// Some of the names and values of JDK 8 hold only for some of its builds.
static bool holds_for_build(struct hotspot *jvm, size_t row)
{
    uint64_t size;
    if (jvm->version != 8)
        return true;
    switch (row) {
    case JVM_NEW_BUFFER:
    case JVM_OUTSIDE_BUFFER:
    case JVM_G1_PAUSE_TYPE:
        return jvm->update >= FIRST_UPDATE_WITH_RECORDER;
    case JVM_G1_TYPE:
    case JVM_G1_MARKED_UNTIL:
        return published_find(&jvm->published, "sizeof HeapRegion", &size) &&
               size == REGION_SIZE_OF_8;
    default:
        return true;
    }
}

static bool take_published(struct hotspot *jvm, size_t row)
{
    uint64_t value;
    // JDK 8 has its two generations in an array.
    size_t named = row == JVM_SERIAL_OLD ? JVM_SERIAL_YOUNG : row;
    array_each (each, published_names) {
        if (each->row == named && published_find(&jvm->published, each->name, &value)) {
            layout_set(&jvm->layout, row, value + (named != row ? sizeof(value) : 0),
                       SOURCE_RUNTIME);
            return true;
        }
    }
    return false;
}

static struct error *derive_row(void *context, size_t row)
{
    struct hotspot *jvm = context;
    if (!holds_for_build(jvm, row) || take_published(jvm, row))
        return NULL;
    array_each (each, symbols) {
        struct symbol symbol;
        if (each->row != row)
            continue;
        TRY(module_find_symbol(jvm->module, each->name, &symbol));
        layout_set(&jvm->layout, row, symbol.address, SOURCE_SYMBOLS);
    }
    array_each (each, values) {
        uint64_t value = jvm->version == 8 ? each->of_8 : each->of_11;
        if (each->row == row && value != NONE)
            layout_set(&jvm->layout, row, value, SOURCE_TABLE);
    }
    return NULL;
}

struct error *old_versions_adapt(struct hotspot *jvm)
{
    if (jvm->version >= FIRST_MODERN_JDK)
        return NULL;
    if (jvm->version < jvm->processor->oldest_version)
        return error_create(
            ERROR_UNSUPPORTED,
            "on %s, HotSpot can be read from JDK %u on, and this is JDK %u; only the "
            "native commands work, but a heap dump from jmap can be read",
            jvm->processor->name, jvm->processor->oldest_version, jvm->version);
    if (!jvm_is_known_version(jvm))
        return error_create(ERROR_UNSUPPORTED, "of the JDKs before 17, only 8 and 11 can be read");
    if (jvm->version == 8 && jvm->update < OLDEST_UPDATE_OF_8)
        return error_create(ERROR_UNSUPPORTED,
                            "JDK 8 can be read from update %d on, and this is update %u; only the "
                            "native commands work, but a heap dump from jmap can be read",
                            OLDEST_UPDATE_OF_8, jvm->update);
    jvm->traits = jvm->version == 8 ? traits_of_8 : traits_of_11;
    jvm->layout.derive = derive_row;
    jvm->layout.derive_context = jvm;
    return NULL;
}
