// This file reads ReadyToRun code, in an assembly's image.

#include "runtimes/dotnet/coreclr/code/code_kinds.h"
#include "runtimes/dotnet/coreclr/code/rows.h"
#include "runtimes/dotnet/coreclr/vm/image.h"

// A hash table leads from ReadyToRun entry points to methods. Its first bucket holds only the
// number of buckets.
enum {
    KEYS_PER_BUCKET = 4,
    MOST_HANDLERS = 1 << 12,
    MOST_BUCKETS = 1 << 22,
    MOST_SECTIONS = 256,
    CLAUSE_IS_FILTER = 1,
};

struct image_header {
    uint32_t signature;
    uint32_t version;
    uint32_t flags;
    uint32_t section_count;
};

struct bucket {
    uint64_t keys[KEYS_PER_BUCKET];
    // Each value is stored halved. The first one's top bit says that the bucket has overflowed.
    uint64_t values[KEYS_PER_BUCKET];
};

// A method's clauses end where those of the next entry begin.
struct clause_entry {
    uint32_t method;
    uint32_t clauses;
};

struct precompiled {
    uint64_t functions;
    uint64_t function_count;
    uint64_t buckets;
    uint64_t bucket_count;
};

// Several assemblies may share one image, whose record is then the composite one.
static struct error *read_precompiled(struct coreclr *clr, uint64_t module,
                                      struct precompiled *image)
{
    struct layout *layout = &clr->layout;
    uint64_t info;
    uint64_t entries;
    TRY(layout_read_word(layout, CLR_MODULE_PRECOMPILED, module, &info));
    TRY(layout_read_word(layout, CLR_PRECOMPILED_COMPOSITE, info, &info));
    TRY(layout_read_word(layout, CLR_PRECOMPILED_FUNCTIONS, info, &image->functions));
    TRY(layout_read(layout, CLR_PRECOMPILED_FUNCTION_COUNT, info, sizeof(uint32_t),
                    &image->function_count));
    TRY(layout_get(layout, CLR_PRECOMPILED_ENTRIES, &entries));
    TRY(layout_read_word(layout, CLR_ENTRIES_BUCKETS, info + entries, &image->buckets));
    TRY(target_read_word(clr->target, image->buckets, &image->bucket_count));
    image->buckets += sizeof(struct bucket);
    if (image->bucket_count < 2 || image->bucket_count > MOST_BUCKETS)
        return error_create(ERROR_CORRUPT, "a table of ReadyToRun methods is damaged");
    return NULL;
}

// The table uses double hashing.
static struct error *look_up_entry(struct coreclr *clr, const struct precompiled *image,
                                   uint64_t entry, uint64_t *method)
{
    enum {
        SEED_SHIFT = 2,
        STEP_SHIFT = 5
    };
    uint32_t count = (uint32_t)image->bucket_count;
    uint32_t seed = (uint32_t)(entry >> SEED_SHIFT);
    uint32_t step = 1 + ((uint32_t)(entry >> STEP_SHIFT) + 1) % (count - 1);
    for (uint32_t tried = 0; tried < count; tried++, seed += step) {
        struct bucket bucket;
        TRY(target_read(clr->target, image->buckets + seed % count * sizeof(bucket), sizeof(bucket),
                        &bucket));
        for (size_t i = 0; i < KEYS_PER_BUCKET; i++) {
            if (bucket.keys[i] == entry)
                *method = bucket.values[i] << 1;
        }
        if (*method || (int64_t)bucket.values[0] >= 0)
            break;
    }
    return NULL;
}

struct error *precompiled_find_clauses(struct coreclr *clr, const struct managed_code *code,
                                       struct clause_list *list)
{
    struct image_section section = {0};
    struct clause_entry pair[2];
    TRY(precompiled_find_section(clr, code->module, SECTION_EXCEPTIONS, &section));
    for (uint64_t low = 0, high = section.size / sizeof(*pair); low + 1 < high;) {
        uint64_t middle = low + (high - 1 - low) / 2;
        TRY(image_read(clr, code->base + section.address + middle * sizeof(*pair), sizeof(pair),
                       pair));
        if (code->base + pair[0].method == code->start) {
            *list = (struct clause_list){
                code->base + pair[0].clauses,
                (pair[1].clauses - pair[0].clauses) / sizeof(struct clause), sizeof(struct clause)};
            return NULL;
        }
        if (code->base + pair[0].method < code->start)
            low = middle + 1;
        else
            high = middle + 1;
    }
    return error_create(ERROR_NOT_FOUND, "a method with funclets has no handlers");
}

// This fails with ERROR_NOT_FOUND unless the function is a handler or a filter of the method.
static struct error *require_funclet(struct coreclr *clr, const struct managed_code *code)
{
    struct clause_list list = {0};
    uint64_t offset = code->routine - code->start;
    TRY(precompiled_find_clauses(clr, code, &list));
    for (uint64_t i = 0; i < min_u64(list.count, MOST_CLAUSES); i++) {
        struct clause clause;
        TRY(image_read(clr, list.first + i * list.stride, sizeof(clause), &clause));
        if (clause.handler_start == offset ||
            (clause.flags & CLAUSE_IS_FILTER && clause.filter_or_type == offset))
            return NULL;
    }
    return error_create(ERROR_NOT_FOUND, "the function is another method's");
}

// This counts the functions that start at the offset or before it.
static struct error *count_functions(struct coreclr *clr, const struct precompiled *image,
                                     uint64_t offset, uint64_t *count)
{
    *count = 0;
    for (uint64_t high = image->function_count; *count < high;) {
        uint64_t middle = *count + (high - *count) / 2;
        uint32_t start;
        TRY(image_read(clr, image->functions + middle * clr->processor->entry_size, sizeof(start),
                       &start));
        if (start <= offset)
            *count = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

// Only a method's first function is in the table, and its handlers follow that. So do the methods
// that have never run, which are not in the table either.
struct error *precompiled_code_at(struct coreclr *clr, uint64_t module, uint64_t address,
                                  struct managed_code *code)
{
    struct precompiled image;
    uint64_t count;
    TRY(read_precompiled(clr, module, &image));
    TRY(count_functions(clr, &image, address - code->base, &count));
    for (uint64_t back = 0; !code->method && back < min_u64(count, MOST_HANDLERS); back++) {
        struct runtime_function function;
        bool is_fragment;
        uint64_t index = count - 1 - back;
        TRY(code_read_function(clr, code->base, image.functions, index, &function, &is_fragment));
        if (back == 0 && address - code->base >= function.end)
            return NULL;
        if (back == 0)
            code->function = function;
        code->start = code->base + function.start;
        if (!code->routine && !is_fragment)
            code->routine = code->start;
        code->module = module;
        code->body_unwind_data = function.unwind_data;
        code->body_index = (uint32_t)index;
        TRY(look_up_entry(clr, &image, code->start, &code->method));
    }
    if (!code->method || code->routine == code->start)
        return NULL;
    // A dump that lacks the clauses still has its frames named, since those have run.
    struct error *error = require_funclet(clr, code);
    if (error && error->code == ERROR_NOT_FOUND)
        code->method = 0;
    return error_keep_fatal(error);
}

struct error *precompiled_code_each(struct coreclr *clr, uint64_t module, body_visitor *visit,
                                    void *context)
{
    struct precompiled image;
    TRY(read_precompiled(clr, module, &image));
    for (uint64_t i = 0; i < image.bucket_count; i++) {
        struct bucket bucket;
        TRY(target_read(clr->target, image.buckets + i * sizeof(bucket), sizeof(bucket), &bucket));
        for (size_t key = 0; key < KEYS_PER_BUCKET; key++) {
            // The key 1 marks an entry that was deleted.
            if (bucket.keys[key] > 1)
                TRY(visit(context, bucket.values[key] << 1, bucket.keys[key]));
        }
    }
    return NULL;
}

struct error *precompiled_find_section(struct coreclr *clr, uint64_t module, enum section_type type,
                                       struct image_section *section)
{
    uint64_t address;
    struct image_header header;
    TRY(layout_read_word(&clr->layout, CLR_MODULE_PRECOMPILED, module, &address));
    TRY(layout_read_word(&clr->layout, CLR_PRECOMPILED_COMPOSITE, address, &address));
    TRY(layout_read_word(&clr->layout, CLR_PRECOMPILED_HEADER, address, &address));
    TRY(image_read(clr, address, sizeof(header), &header));
    for (size_t i = 0; i < min_u64(header.section_count, MOST_SECTIONS); i++) {
        TRY(image_read(clr, address + sizeof(header) + i * sizeof(*section), sizeof(*section),
                       section));
        if (section->type == type && section->size > 0)
            return NULL;
    }
    return error_create(ERROR_NOT_FOUND, "a ReadyToRun image lacks its section %u", type);
}
