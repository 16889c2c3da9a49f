#include "core/snapshot/plan.h"

#include <elf.h>
#include <errno.h>

#include "core/target/linux/headroom.h"
#include "core/target/linux/live.h"
#include "core/target/linux/page_table.h"
#include "core/target/linux/procfs.h"

// Untouched memory of this size is not written out, where the file can have no holes.
#define LEAST_ZEROS_SKIPPED (256 * KIB)

struct planner {
    struct snapshot_plan *plan;
    struct program *program;
    int pagemap;
    int shared_file; // This is the file of the latest mapping of shared memory, or -1.
    uint64_t shared_inode;
    struct map embedded_binaries; // The key is the start of the binary's module.
    address_ranges withheld;
    struct map first_views; // It has mappings of shared memory, by the hash of what they show.
};

static void planner_deinit(struct planner *planner)
{
    close_indirect(&planner->pagemap);
    close_indirect(&planner->shared_file);
    map_deinit(&planner->embedded_binaries);
    vector_deinit(&planner->withheld);
    map_deinit(&planner->first_views);
}

void snapshot_plan_deinit(struct snapshot_plan *plan)
{
    vector_deinit(&plan->core.segments);
    vector_deinit(&plan->core.files);
    vector_deinit(&plan->core.resident);
    vector_deinit(&plan->from_process);
    vector_deinit(&plan->from_files);
    snapshot_images_deinit(&plan->images);
}

// Only the runtime's debug file is embedded, since it has the names; those of system libraries
// would only add bulk.
static const struct module_file *debug_file_to_embed(struct program *program, struct module *module)
{
    struct runtime_description runtime;
    program_describe(program, &runtime);
    const struct module_file *debug = module == runtime.module ? module_debug_file(module) : NULL;
    return debug == module->binary.file ? NULL : debug;
}

struct error *snapshot_plan_init(struct snapshot_plan *plan, struct program *program)
{
    *plan = (struct snapshot_plan){.page_size = (uint64_t)sysconf(_SC_PAGESIZE)};
    vector_each (module, &program->modules->all) {
        const struct module_file *binary;
        TRY(error_keep_fatal(module_binary(module, &binary)));
        debug_file_to_embed(program, module);
    }
    return snapshot_images_find(&plan->images, program);
}

static uint64_t allot(struct snapshot_plan *plan, uint64_t size)
{
    uint64_t offset = plan->size;
    plan->size += align_up(size, plan->page_size);
    return offset;
}

static struct error *embed(struct snapshot_plan *plan, const struct module *module,
                           const struct module_file *file, bool is_debug_file)
{
    struct embedded_file embedded = {module->path, is_debug_file, allot(plan, file->bytes.size),
                                     file->bytes.size};
    TRY(vector_push(&plan->core.files, embedded));
    return vector_push(&plan->from_files,
                       (struct piece){embedded.offset, embedded.size, 0, file->bytes.data});
}

static struct error *embed_files(struct planner *planner)
{
    struct snapshot_plan *plan = planner->plan;
    // Room is reserved first, so that pointers to the files stay good.
    TRY(vector_reserve(&plan->core.files, planner->program->modules->all.count + 1));
    vector_each (module, &planner->program->modules->all) {
        const struct module_file *binary;
        if (!module->path || error_consume(module_binary(module, &binary)))
            continue;
        TRY(embed(plan, module, binary, false));
        TRY(map_put(&planner->embedded_binaries, module->start, vector_last(&plan->core.files)));
        const struct module_file *debug = debug_file_to_embed(planner->program, module);
        if (debug)
            TRY(embed(plan, module, debug, true));
    }
    return NULL;
}

struct page_search {
    const struct target *target;
    uint64_t next_page;
    uint64_t page_size;
    address_ranges *guards;
    struct error *error;
};

// This selects the pages whose contents only the process has: the anonymous ones that it touched,
// and those of a file that it changed. A guard page from MADV_GUARD_INSTALL looks swapped out. Not
// every kernel that has such pages marks them, so they are told by being unreadable.
static bool is_own_page(void *context, const struct mapping *mapping, uint64_t entry)
{
    struct page_search *search = context;
    struct address_range page = {search->next_page, search->next_page + search->page_size};
    uint8_t byte;
    search->next_page = page.end;
    if ((entry & PAGE_SWAPPED) &&
        live_target_copy(search->target, page.start, sizeof(byte), &byte) == 0 && errno == EFAULT) {
        if (!search->error)
            search->error = ranges_append(search->guards, page);
        return false;
    }
    return (entry & (PAGE_PRESENT | PAGE_SWAPPED)) &&
           (mapping->is_shared || !(entry & PAGE_FROM_FILE));
}

static struct error *add_segment(struct snapshot_plan *plan, const struct mapping *mapping,
                                 struct address_range range, bool stored)
{
    struct planned_segment segment = {
        .start = range.start,
        .end = range.end,
        .permissions = mapping->permissions,
        .stored = stored ? range.end - range.start : 0,
    };
    segment.offset = allot(plan, segment.stored);
    return range.start < range.end ? vector_push(&plan->core.segments, segment) : NULL;
}

// The range is in the latest segment.
static struct error *copy_from_process(struct snapshot_plan *plan, struct address_range range)
{
    for (uint64_t address = range.start; address < range.end; address += LARGEST_PIECE) {
        const struct planned_segment *segment = vector_last(&plan->core.segments);
        struct piece piece = {segment->offset + (address - segment->start),
                              min_u64(range.end - address, LARGEST_PIECE), address, NULL};
        TRY(vector_push(&plan->from_process, piece));
    }
    return NULL;
}

static struct error *copy_unchanged(struct snapshot_plan *plan, const struct mapping *mapping,
                                    struct bytes file, struct address_range range)
{
    if (file.size == 0)
        return copy_from_process(plan, range);
    uint64_t inside = range.start - mapping->start;
    struct bytes bytes = bytes_slice(file, mapping->file_offset + inside, range.end - range.start);
    uint64_t offset = vector_last(&plan->core.segments)->offset + inside;
    return bytes.size
               ? vector_push(&plan->from_files, (struct piece){offset, bytes.size, 0, bytes.data})
               : NULL;
}

static struct error *add_zeros(struct snapshot_plan *plan, const struct mapping *mapping,
                               struct address_range range)
{
    TRY(add_segment(plan, mapping, range, false));
    if (range.start < range.end)
        vector_last(&plan->core.segments)->is_zeros = true;
    return NULL;
}

// All but the pages that are in use are zeros.
static struct error *plan_sparse(struct snapshot_plan *plan, const struct mapping *mapping,
                                 const address_ranges *used)
{
    AUTO_VECTOR address_ranges stored = {0};
    uint64_t least = plan->has_holes ? UINT64_MAX : LEAST_ZEROS_SKIPPED;
    uint64_t next = mapping->start;
    vector_each (range, used) {
        TRY(ranges_append(
            &stored,
            (struct address_range){range->start - next < least ? next : range->start, range->end}));
        next = range->end;
    }
    if (mapping->end - next < least)
        TRY(ranges_append(&stored, (struct address_range){next, mapping->end}));

    size_t copied = 0;
    next = mapping->start;
    vector_each (range, &stored) {
        TRY(add_zeros(plan, mapping, (struct address_range){next, range->start}));
        TRY(add_segment(plan, mapping, *range, true));
        for (; copied < used->count && used->items[copied].start < range->end; copied++)
            TRY(copy_from_process(plan, used->items[copied]));
        next = range->end;
    }
    return add_zeros(plan, mapping, (struct address_range){next, mapping->end});
}

// Without its file, a page of shared memory that this process has not touched may still have
// contents, so it is left out and not written as zeros.
static struct error *plan_shared(struct snapshot_plan *plan, const struct mapping *mapping,
                                 const address_ranges *own)
{
    uint64_t next = mapping->start;
    vector_each (range, own) {
        TRY(add_segment(plan, mapping, (struct address_range){next, range->start}, false));
        TRY(add_segment(plan, mapping, *range, true));
        TRY(copy_from_process(plan, *range));
        next = range->end;
    }
    return add_segment(plan, mapping, (struct address_range){next, mapping->end}, false);
}

// The file knows which of its pages have contents, whichever mapping they were written through.
static struct error *plan_shared_file(struct planner *planner, const struct mapping *mapping)
{
    AUTO_VECTOR address_ranges used = {0};
    uint64_t to_address = mapping->start - mapping->file_offset;
    for (uint64_t next = mapping->start; next < mapping->end;) {
        off_t start = lseek(planner->shared_file, (off_t)(next - to_address), SEEK_DATA);
        if (start < 0 && errno == ENXIO)
            break;
        off_t end = start < 0 ? start : lseek(planner->shared_file, start, SEEK_HOLE);
        if (end < 0)
            return error_os(errno, "cannot read %s", mapping->path);
        next = min_u64((uint64_t)end + to_address, mapping->end);
        TRY(ranges_append(&used, (struct address_range){(uint64_t)start + to_address, next}));
    }
    return plan_sparse(planner->plan, mapping, &used);
}

static bool is_memory_file(const struct mapping *mapping)
{
    return mapping->is_shared && mapping->path && string_starts_with(mapping->path, "/memfd:");
}

// This gives an earlier mapping that shows just the same memory, or else remembers this one.
static struct error *find_first_view(struct map *views, const struct mapping *mapping,
                                     const struct mapping **first)
{
    uint64_t shown[] = {mapping->inode, mapping->file_offset, mapping->end - mapping->start};
    uint64_t key = hash_bytes(shown, sizeof(shown));
    *first = map_get(views, key);
    if (*first && (*first)->inode == shown[0] && (*first)->file_offset == shown[1] &&
        (*first)->end - (*first)->start == shown[2])
        return NULL;
    *first = NULL;
    return map_put(views, key, (void *)mapping);
}

struct error *snapshot_count_shared(const struct target *target, uint64_t *bytes)
{
    AUTO_MAP struct map views = {0};
    *bytes = 0;
    vector_each (mapping, &target->mappings) {
        const struct mapping *first = NULL;
        if (is_memory_file(mapping))
            TRY(find_first_view(&views, mapping, &first));
        *bytes += mapping->is_shared && !first ? mapping->end - mapping->start : 0;
    }
    return NULL;
}

// ZGC maps its heap three times. The segments of a later view point to the first one's contents.
static struct error *plan_view(struct snapshot_plan *plan, const struct mapping *mapping,
                               const struct mapping *first)
{
    size_t end = vector_count_keys_up_to(plan->core.segments.items, plan->core.segments.count,
                                         sizeof(struct planned_segment), first->end - 1);
    size_t start = end;
    while (start > 0 && plan->core.segments.items[start - 1].start >= first->start)
        start--;
    for (size_t i = start; i < end; i++) {
        struct planned_segment segment = plan->core.segments.items[i];
        segment.start += mapping->start - first->start;
        segment.end += mapping->start - first->start;
        segment.permissions = mapping->permissions;
        TRY(vector_push(&plan->core.segments, segment));
    }
    return NULL;
}

// A runtime may map one file of shared memory thousands of times.
static bool open_shared_file(struct planner *planner, const struct mapping *mapping)
{
    if (planner->shared_inode != mapping->inode) {
        close_indirect(&planner->shared_file);
        planner->shared_file = procfs_open_shared_memory(planner->program->target->pid, mapping);
        planner->shared_inode = mapping->inode;
    }
    return planner->shared_file >= 0;
}

static struct error *plan_file(struct planner *planner, const struct mapping *mapping,
                               const address_ranges *own)
{
    struct snapshot_plan *plan = planner->plan;
    struct address_range whole = {mapping->start, mapping->end};
    const struct module *module = modules_at(planner->program->modules, mapping->start);
    const struct embedded_file *embedded =
        module ? map_get(&planner->embedded_binaries, module->start) : NULL;
    bool unchanged = own->count == 0 && !(mapping->permissions & MAY_WRITE);
    struct bytes file;
    bool is_image = snapshot_images_have(&plan->images, mapping, &file);
    if (unchanged && !module && !is_image)
        return add_segment(plan, mapping, whole, false);
    // The segment points into the copy of the file that the snapshot carries anyway.
    if (unchanged && embedded && mapping->file_offset < embedded->size) {
        uint64_t in_file = align_up(embedded->size, plan->page_size) - mapping->file_offset;
        struct planned_segment segment = {
            .start = whole.start,
            .end = whole.end,
            .permissions = mapping->permissions,
            .offset = embedded->offset + mapping->file_offset,
            .stored = min_u64(whole.end - whole.start, in_file),
        };
        return vector_push(&plan->core.segments, segment);
    }

    if (embedded)
        file = module->binary.file->bytes;
    TRY(add_segment(plan, mapping, whole, true));
    uint64_t next = mapping->start;
    vector_each (range, own) {
        TRY(copy_unchanged(plan, mapping, file, (struct address_range){next, range->start}));
        TRY(copy_from_process(plan, *range));
        next = range->end;
    }
    return copy_unchanged(plan, mapping, file, (struct address_range){next, mapping->end});
}

// This plans what lies between two guards. `own` lists the own pages of the whole mapping.
static struct error *plan_part(struct planner *planner, const struct mapping *whole,
                               struct address_range range, const address_ranges *own)
{
    struct mapping part = *whole;
    part.start = range.start;
    part.end = range.end;
    part.file_offset += range.start - whole->start;
    AUTO_VECTOR address_ranges inside = {0};
    for (size_t i = ranges_first_after(own, range.start);
         i < own->count && own->items[i].start < range.end; i++)
        TRY(vector_push(&inside, own->items[i]));

    struct bytes file;
    if (range.start == range.end)
        return NULL;
    if (part.is_shared && !snapshot_images_have(&planner->plan->images, &part, &file))
        return plan_shared(planner->plan, &part, &inside);
    return part.path ? plan_file(planner, &part, &inside)
                     : plan_sparse(planner->plan, &part, &inside);
}

static struct error *plan_mapping(struct planner *planner, const struct mapping *mapping)
{
    struct snapshot_plan *plan = planner->plan;
    struct address_range whole = {mapping->start, mapping->end};
    if (!mapping->held || vector_find_range(&planner->withheld, mapping->start))
        return add_segment(plan, mapping, whole, false);
    if (is_memory_file(mapping) && open_shared_file(planner, mapping)) {
        const struct mapping *first;
        TRY(find_first_view(&planner->first_views, mapping, &first));
        return first ? plan_view(plan, mapping, first) : plan_shared_file(planner, mapping);
    }
    AUTO_VECTOR address_ranges own = {0};
    AUTO_VECTOR address_ranges guards = {0};
    struct page_search search = {planner->program->target, mapping->start, plan->page_size, &guards,
                                 NULL};
    if (mapping->start == target_auxiliary_value(planner->program->target, AT_SYSINFO_EHDR))
        TRY(vector_push(&own, whole));
    else
        TRY(page_table_select(planner->pagemap, mapping, is_own_page, &search, &own));
    TRY(search.error);

    uint64_t next = mapping->start;
    vector_each (guard, &guards) {
        TRY(plan_part(planner, mapping, (struct address_range){next, guard->start}, &own));
        TRY(add_segment(plan, mapping, *guard, false));
        next = guard->end;
    }
    return plan_part(planner, mapping, (struct address_range){next, mapping->end}, &own);
}

struct error *snapshot_plan_fill(struct snapshot_plan *plan, struct program *program)
{
    CLEANUP(planner_deinit)
    struct planner planner = {.plan = plan, .program = program, .pagemap = -1, .shared_file = -1};
    plan->core.container = target_read_container(program->target);
    TRY(page_table_open(program->target->pid, &planner.pagemap));
    TRY(page_table_survey(program->target->pid, &plan->core.resident, &planner.withheld));
    TRY(snapshot_images_find(&plan->images, program));
    TRY(embed_files(&planner));
    vector_each (mapping, &program->target->mappings)
        TRY(plan_mapping(&planner, mapping));
    return NULL;
}
