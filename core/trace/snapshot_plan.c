#include "core/trace/snapshot_plan.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "core/target/procfs.h"

// Bits of an entry in /proc/PID/pagemap.
#define PAGE_PRESENT (UINT64_C(1) << 63)
#define PAGE_SWAPPED (UINT64_C(1) << 62)
#define PAGE_FROM_FILE (UINT64_C(1) << 61)

enum {
    ENTRIES_PER_READ = 8192
};

struct planner {
    struct snapshot_plan *plan;
    struct program *program;
    int pagemap;
    struct map embedded_binaries; // by the start of their modules
};

void snapshot_plan_deinit(struct snapshot_plan *plan)
{
    vector_deinit(&plan->core.segments);
    vector_deinit(&plan->core.files);
    vector_deinit(&plan->from_process);
    vector_deinit(&plan->from_files);
    vector_deinit(&plan->withheld);
}

// Only readable memory counts: a collector marks its reservation so, and unmarks what it commits.
static struct error *find_withheld(uint64_t pid, address_ranges *withheld)
{
    AUTO_TEXT struct text details = {0};
    TRY(procfs_read(&details, "/proc/%" PRIu64 "/smaps", procfs_living_id(pid)));
    struct mapping current = {0};
    char *rest = details.data;
    for (char *line; (line = strsep(&rest, "\n"));) {
        struct mapping next;
        if (procfs_parse_mapping(line, &next))
            current = next;
        else if (current.held && starts_with(line, "VmFlags:") &&
                 (strstr(line, " dd") || strstr(line, " io")))
            TRY(vector_push(withheld, (struct address_range){current.start, current.end}));
    }
    return NULL;
}

// The runtime's own, which has the names; those of system libraries would only add bulk.
static struct elf_file *debug_file_to_embed(struct program *program, struct module *module)
{
    struct runtime_description runtime;
    program_describe(program, &runtime);
    struct elf_file *debug = module == runtime.module ? module_debug_file(module) : NULL;
    return debug == module->binary.file ? NULL : debug;
}

struct error *snapshot_plan_init(struct snapshot_plan *plan, struct program *program)
{
    *plan = (struct snapshot_plan){.page_size = (uint64_t)sysconf(_SC_PAGESIZE)};
    vector_each (module, &program->modules->all) {
        struct elf_file *binary;
        TRY(error_keep_fatal(module_binary(module, &binary)));
        debug_file_to_embed(program, module);
    }
    return find_withheld(program->target->pid, &plan->withheld);
}

static uint64_t allot(struct snapshot_plan *plan, uint64_t size)
{
    uint64_t offset = plan->size;
    plan->size += align_up(size, plan->page_size);
    return offset;
}

static struct error *embed(struct snapshot_plan *plan, const struct module *module,
                           const struct elf_file *file, bool is_debug_file)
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
    // Reserved, so that pointers to the files stay good.
    TRY(vector_reserve(&plan->core.files, planner->program->modules->all.count + 1));
    vector_each (module, &planner->program->modules->all) {
        struct elf_file *binary;
        if (!module->path || failed(module_binary(module, &binary)))
            continue;
        TRY(embed(plan, module, binary, false));
        TRY(map_put(&planner->embedded_binaries, module->start, vector_last(&plan->core.files)));
        const struct elf_file *debug = debug_file_to_embed(planner->program, module);
        if (debug)
            TRY(embed(plan, module, debug, true));
    }
    return NULL;
}

// The pages whose contents only the process has: those that it touched, or of a file's, changed.
static struct error *find_own_pages(const struct planner *planner, const struct mapping *mapping,
                                    address_ranges *own)
{
    uint64_t page_size = planner->plan->page_size;
    uint64_t entries[ENTRIES_PER_READ];
    for (uint64_t address = mapping->start; address < mapping->end;) {
        size_t size =
            min_u64((mapping->end - address) / page_size, ENTRIES_PER_READ) * sizeof(*entries);
        if (pread(planner->pagemap, entries, size,
                  (off_t)(address / page_size * sizeof(*entries))) != (ssize_t)size)
            return error_os(errno, "cannot read the page tables of process %" PRIu64,
                            planner->program->target->pid);
        for (size_t i = 0; i < size / sizeof(*entries); i++, address += page_size) {
            if (!(entries[i] & (PAGE_PRESENT | PAGE_SWAPPED)) ||
                ((entries[i] & PAGE_FROM_FILE) && !mapping->is_shared))
                continue;
            if (own->count > 0 && vector_last(own)->end == address)
                vector_last(own)->end += page_size;
            else
                TRY(vector_push(own, (struct address_range){address, address + page_size}));
        }
    }
    return NULL;
}

static struct error *add_segment(struct snapshot_plan *plan, const struct mapping *mapping,
                                 struct address_range range, bool stored)
{
    struct planned_segment segment = {range.start, range.end, mapping->permissions, 0,
                                      stored ? range.end - range.start : 0};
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
                                    const struct elf_file *binary, struct address_range range)
{
    if (!binary)
        return copy_from_process(plan, range);
    uint64_t inside = range.start - mapping->start;
    struct bytes bytes =
        bytes_slice(binary->bytes, mapping->file_offset + inside, range.end - range.start);
    uint64_t offset = vector_last(&plan->core.segments)->offset + inside;
    return bytes.size
               ? vector_push(&plan->from_files, (struct piece){offset, bytes.size, 0, bytes.data})
               : NULL;
}

// A page of shared memory that this process has not touched may still have contents, so it is left
// out and not written as zeros.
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

static struct error *plan_private_file(struct planner *planner, const struct mapping *mapping,
                                       const address_ranges *own)
{
    struct snapshot_plan *plan = planner->plan;
    struct address_range whole = {mapping->start, mapping->end};
    const struct module *module = modules_at(planner->program->modules, mapping->start);
    const struct embedded_file *embedded =
        module ? map_get(&planner->embedded_binaries, module->start) : NULL;
    bool unchanged = own->count == 0 && !(mapping->permissions & MAY_WRITE);
    if (unchanged && !module)
        return add_segment(plan, mapping, whole, false);
    if (unchanged && embedded && mapping->file_offset < embedded->size) {
        uint64_t stored = min_u64(whole.end - whole.start,
                                  align_up(embedded->size, plan->page_size) - mapping->file_offset);
        return vector_push(&plan->core.segments,
                           (struct planned_segment){whole.start, whole.end, mapping->permissions,
                                                    embedded->offset + mapping->file_offset,
                                                    stored});
    }

    const struct elf_file *binary = embedded ? module->binary.file : NULL;
    TRY(add_segment(plan, mapping, whole, true));
    uint64_t next = mapping->start;
    vector_each (range, own) {
        TRY(copy_unchanged(plan, mapping, binary, (struct address_range){next, range->start}));
        TRY(copy_from_process(plan, *range));
        next = range->end;
    }
    return copy_unchanged(plan, mapping, binary, (struct address_range){next, mapping->end});
}

static struct error *plan_mapping(struct planner *planner, const struct mapping *mapping)
{
    struct snapshot_plan *plan = planner->plan;
    struct address_range whole = {mapping->start, mapping->end};
    if (!mapping->held || vector_find_range(&plan->withheld, mapping->start))
        return add_segment(plan, mapping, whole, false);
    AUTO_VECTOR address_ranges own = {0};
    if (mapping->start == target_auxiliary_value(planner->program->target, AT_SYSINFO_EHDR))
        TRY(vector_push(&own, whole));
    else
        TRY(find_own_pages(planner, mapping, &own));

    if (mapping->is_shared)
        return plan_shared(plan, mapping, &own);
    if (mapping->path)
        return plan_private_file(planner, mapping, &own);
    TRY(add_segment(plan, mapping, whole, true));
    vector_each (range, &own)
        TRY(copy_from_process(plan, *range));
    return NULL;
}

struct error *snapshot_plan_fill(struct snapshot_plan *plan, struct program *program)
{
    char path[64];
    snprintf(path, sizeof(path), "/proc/%" PRIu64 "/pagemap",
             procfs_living_id(program->target->pid));
    AUTO_CLOSE int pagemap = open(path, O_RDONLY | O_CLOEXEC);
    if (pagemap < 0)
        return error_os(errno, "cannot read %s", path);
    struct planner planner = {.plan = plan, .program = program, .pagemap = pagemap};
    struct error *error = embed_files(&planner);
    vector_each (mapping, &program->target->mappings) {
        if (!error)
            error = plan_mapping(&planner, mapping);
    }
    map_deinit(&planner.embedded_binaries);
    return error;
}
