#include "runtimes/dotnet/coreclr/older/rows.h"

#include "runtimes/dotnet/coreclr/code/method_names.h"
#include "runtimes/dotnet/coreclr/code/rows.h"
#include "runtimes/dotnet/coreclr/hangs/rows.h"
#include "runtimes/dotnet/coreclr/heap/rows.h"
#include "runtimes/dotnet/coreclr/source/rows.h"
#include "runtimes/dotnet/coreclr/types/rows.h"
#include "runtimes/dotnet/coreclr/vm/loaded.h"

enum {
    MOST_ROW_BITS = 14,
    FEWEST_ROW_BITS = 12,
    CHUNK_ROWS_MASK = 0x3ff,
};

enum {
    SAME = -1,    // The row is as on .NET 8.
    UNKNOWN = -2, // Whatever needs the row is refused.
};

struct difference {
    size_t row;
    int on_6;
    int on_7;
};

// These hold for Linux on x86-64.
static const struct difference in_runtime[] = {
    {CLR_QCALL_FUNCTION, -8, SAME},
    {CLR_GC_VARIABLES_INDEX, 35, 34},
    {CLR_THREAD_STORE_INDEX, 17, 17},
    {CLR_FINALIZER_INDEX, 32, 31},
    {CLR_DOMAIN_INDEX, 36, 35},
    {CLR_STRING_TYPE_INDEX, 57, 57},
    {CLR_FREE_TYPE_INDEX, 69, 68},
    {CLR_SYNC_TABLE_INDEX, 93, 92},

    {CLR_THREAD_LINK, 240, SAME},
    {CLR_THREAD_ID, 432, SAME},
    {CLR_THREAD_OBJECT, 440, SAME},
    {CLR_THREAD_LAST_THROWN, 472, SAME},
    {CLR_THREAD_IS_UNHANDLED, 480, SAME},
    {CLR_THREAD_EXCEPTIONS, 488, SAME},
    {CLR_THREAD_HIJACKED_RETURN, 288, SAME},
    {CLR_THREAD_HIJACKED_SLOT, 296, SAME},
    {CLR_THREAD_STATICS, 1096, 1088},

    {CLR_DOMAIN_ASSEMBLIES, 2312, 2160},
    {CLR_ENTRY_ASSEMBLY, 104, SAME},
    {CLR_MODULE_NAME, 8, 256},
    {CLR_MODULE_FILE, 16, 264},
    {CLR_MODULE_ALLOCATOR, UNKNOWN, SAME},
    {CLR_MODULE_ASSEMBLY, 40, UNKNOWN},
    {CLR_ASSEMBLY_ALLOCATOR, 64, UNKNOWN},
    {CLR_IMAGE_LAYOUT, 112, 112},
    {CLR_MODULE_TYPES, 648, SAME},
    {CLR_MODULE_TYPE_REFERENCES, 680, SAME},
    {CLR_MODULE_METHODS, 712, SAME},
    {CLR_MODULE_FIELDS, 744, SAME},
    {CLR_MODULE_INSTANTIATIONS, 976, 1000},
    {CLR_MODULE_PRECOMPILED, 1160, 1184},
    {CLR_MODULE_STATICS, 1256, SAME},
    {CLR_MODULE_INDEX, 1264, SAME},
    {CLR_MODULE_DYNAMIC_METADATA, UNKNOWN, UNKNOWN},
    {CLR_HASH_BUCKET_COUNT, 24, UNKNOWN},

    {CLR_ALLOCATOR_COLD_HEAP, 576, SAME},
    {CLR_ALLOCATOR_HOT_HEAP, 584, SAME},
    {CLR_ALLOCATOR_STATICS_HEAP, 584, SAME},
    {CLR_ALLOCATOR_STUB_HEAP, 592, SAME},
    {CLR_ALLOCATOR_FIXUP_HEAP, 600, SAME},
    {CLR_ALLOCATOR_PRECODE_HEAP, 600, SAME},
    {CLR_ALLOCATOR_HANDLE, 624, SAME},
    {CLR_FILE_BINDER, UNKNOWN, SAME},

    {CLR_METHOD_ROW_BITS, 14, 13},
    {CLR_PRECOMPILED_HEADER, 8, SAME},
    {CLR_PRECOMPILED_COMPOSITE, 32, SAME},
    {CLR_PRECOMPILED_FUNCTIONS, 64, SAME},
    {CLR_PRECOMPILED_FUNCTION_COUNT, 72, SAME},
    {CLR_PRECOMPILED_ENTRIES, 400, 416},
    {CLR_PATCHPOINT_SIZE, UNKNOWN, SAME},

    {CLR_KIND_CLASS_INIT_MARK, 142, 135},
    {CLR_KIND_CATCH_MARK, 145, 138},
    {CLR_KIND_FAULT, 146, 139},
    {CLR_KIND_HELPER, 148, 141},
    {CLR_KIND_REDIRECTED, 161, 154},

    {CLR_LOCK_HOLDER_ID, UNKNOWN, UNKNOWN},
    {CLR_LOCK_INDEX, 20, 20},
    {CLR_SYNC_BLOCK_INTEROP, UNKNOWN, UNKNOWN},
};

static const struct difference in_collector[] = {
    {GC_SETTINGS_MEMORY_LOAD, 88, 84},
    {GC_SETTINGS_AVAILABLE_MEMORY, 96, SAME},
    {GC_TABLE_SEGMENTS, 200, 200},
    {GC_DYNAMIC_SIZE, 176, 176},
    {GC_DYNAMIC_STATIC_DATA, 168, 168},
    {GC_GET_TOTAL_PAUSE, UNKNOWN, SAME},
    {GC_ENUMERATE_CONFIGURATION, UNKNOWN, SAME},
    {GC_REFRESH_MEMORY_LIMIT, UNKNOWN, UNKNOWN},
    {GC_VARS_BOOKKEEPING, UNKNOWN, UNKNOWN},
    {GC_VARS_TABLE_HEADER_SIZE, UNKNOWN, UNKNOWN},
};

static void apply(const struct coreclr *clr, const struct difference *difference,
                  struct layout *layout)
{
    int value = clr->version == 7 ? difference->on_7 : difference->on_6;
    if (value == UNKNOWN)
        layout_set(layout, difference->row, 0, SOURCE_NONE);
    else if (value != SAME)
        layout_set(layout, difference->row, (uint64_t)value, SOURCE_TABLE);
}

void clr_set_older_rows(struct coreclr *clr)
{
    array_each (difference, in_runtime)
        apply(clr, difference, &clr->layout);
}

// Releases differ in how many bits of a method's row are in its MethodDesc, and how many in its
// chunk. The chunk of one of the core library's methods with a high row shows that.
static struct error *find_row_bits(struct coreclr *clr)
{
    uint64_t module;
    uint64_t method = 0;
    uint64_t word;
    TRY(layout_read_word(&clr->layout, CLR_TYPE_MODULE, clr->string_type, &module));
    const uint32_t first = 1 << MOST_ROW_BITS;
    for (uint32_t row = first; !method && row < first + (1 << FEWEST_ROW_BITS); row++)
        TRY(assembly_look_up(clr, module, CLR_MODULE_METHODS, row, &method));
    TRY(clr_method_find_chunk(clr, method, &word));
    TRY(layout_read(&clr->layout, CLR_CHUNK_ROWS, word, sizeof(uint16_t), &word));
    for (unsigned bits = FEWEST_ROW_BITS; bits <= MOST_ROW_BITS; bits++) {
        if ((word & CHUNK_ROWS_MASK) == first >> bits)
            layout_set(&clr->layout, CLR_METHOD_ROW_BITS, bits, SOURCE_SEARCH);
    }
    return NULL;
}

void clr_complete_older_rows(struct coreclr *clr)
{
    array_each (difference, in_collector)
        apply(clr, difference, &clr->gc.layout);
    error_destroy(find_row_bits(clr));
    // The server collector uses all of its heaps.
    uint64_t count;
    if (clr->gc.is_server && !error_consume(layout_read_word(&clr->gc.layout, GC_VARS_HEAP_COUNT,
                                                             clr->gc.variables, &count)))
        layout_set(&clr->gc.layout, GC_MOST_HEAPS, count, SOURCE_RUNTIME);
}
