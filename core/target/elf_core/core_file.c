#include "core/target/elf_core/core_file.h"

#include <elf.h>
#include <sys/mman.h>

#include "core/base/limits.h"
#include "core/files/mapped_file.h"
#include "core/formats/elf/core_header.h"
#include "core/formats/packed/file_kind.h"
#include "core/target/elf_core/command_line.h"
#include "core/target/elf_core/core_notes.h"
#include "core/target/elf_core/link_map.h"
#include "core/target/thread_block.h"

struct segment {
    uint64_t start;
    uint64_t end;
    uint64_t dumped;    // The dumper meant to write this many bytes.
    struct bytes bytes; // These are the ones that the file really has.
    unsigned permissions;
    bool is_zeros;
};

struct core_file {
    struct target target;
    struct dump_file file;
    uint64_t notes_read;
    struct core_extras extras;
    VECTOR(struct segment) segments;
    struct mapped_file zeros; // This has as many zeros as the largest segment of zeros needs.
};

static struct error *missing(const struct segment *segment, const struct mapping *mapping,
                             uint64_t address)
{
    if (segment && address - segment->start < segment->dumped)
        return error_fault(address, "is in the part of the dump that was cut off; " CUT_OFF_REMEDY);
    if (mapping)
        return error_fault(address, "was mapped, but the dump leaves it out");
    return error_fault(address, "is not in the dump");
}

// Those who can do without what they asked for say nothing of it, so the target remembers.
static struct error *note_damage(struct target *target, struct error *error)
{
    if (error && error->code == ERROR_CORRUPT)
        target->has_met_damage = true;
    return error;
}

static struct error *read_stored(struct core_file *core, struct window *window)
{
    struct error *error = note_damage(&core->target, dump_file_stream(&core->file, window));
    if (LIKELY(!error))
        return NULL;
    window->bytes = (struct bytes){0};
    TRY(error_keep_fatal(error));
    return error_fault(window->address,
                       "is in a damaged part of the compressed dump; copy it again");
}

static struct error *core_window(struct target *target, uint64_t address, uint64_t size,
                                 struct window *window)
{
    struct core_file *core = (struct core_file *)target;
    const struct segment *segment = vector_find_range(&core->segments, address);
    if (segment && address - segment->start < segment->bytes.size) {
        uint64_t offset = address - segment->start;
        window->bytes.data = segment->bytes.data + offset;
        window->bytes.size = min_u64(size, segment->bytes.size - offset);
        return segment->is_zeros ? NULL : read_stored(core, window);
    }

    const struct mapping *mapping = target_find_mapping(target, address);
    TRY(target_supply_window(target, mapping, size, window));
    return window->bytes.size > 0 ? NULL : missing(segment, mapping, address);
}

static void core_destroy(struct target *target)
{
    struct core_file *core = (struct core_file *)target;
    vector_deinit(&core->segments);
    vector_deinit(&core->extras.files);
    vector_deinit(&core->extras.resident);
    dump_file_deinit(&core->file);
    mapped_file_deinit(&core->zeros);
    free(core);
}

static struct address_range core_find_stored(struct target *target, struct address_range range)
{
    const struct core_file *core = (struct core_file *)target;
    const struct segment *segment = vector_find_range(&core->segments, range.start);
    if (!segment || segment->is_zeros || range.end - segment->start > segment->bytes.size)
        return range;
    return dump_file_find_stored(&core->file, segment->bytes.data + (range.start - segment->start),
                                 range);
}

static struct error *core_find_resident(struct target *target, address_ranges *resident)
{
    const struct core_file *core = (struct core_file *)target;
    vector_each (range, &core->extras.resident)
        TRY(ranges_append(resident, *range));
    return NULL;
}

static struct bytes core_find_file(struct target *target, const char *path, bool is_debug_file)
{
    const struct core_file *core = (struct core_file *)target;
    vector_each (file, &core->extras.files) {
        struct bytes bytes = bytes_slice(core->file.mapped.bytes, file->offset, file->size);
        if (file->is_debug_file == is_debug_file && string_equal(file->path, path) &&
            bytes.size == file->size &&
            !error_consume(note_damage(target, dump_file_require(&core->file, bytes))))
            return bytes;
    }
    return (struct bytes){0};
}

static const struct target_source core_source = {
    .window = core_window,
    .destroy = core_destroy,
    .find_resident = core_find_resident,
    .find_stored = core_find_stored,
    .find_file = core_find_file,
};

static void note_extent(struct core_file *core, uint64_t offset, uint64_t size)
{
    uint64_t end = min_u64(offset, INT64_MAX / 2) + min_u64(size, INT64_MAX / 2);
    if (size > 0 && end > core->file.mapped.bytes.size)
        core->target.bytes_cut_off =
            max_u64(core->target.bytes_cut_off, end - core->file.mapped.bytes.size);
}

static struct error *add_segment(struct core_file *core, const Elf64_Phdr *header)
{
    struct bytes contents =
        bytes_slice(core->file.mapped.bytes, header->p_offset, header->p_filesz);
    note_extent(core, header->p_offset, header->p_filesz);
    if (header->p_type == PT_NOTE) {
        // Segments that overlap would have the same notes read again and again.
        contents.size = min_u64(contents.size, core->file.mapped.bytes.size - core->notes_read);
        core->notes_read += contents.size;
        TRY(dump_file_require(&core->file, contents));
        return core_notes_read(&core->target, contents, &core->extras);
    }

    struct segment segment = {
        .start = header->p_vaddr,
        .end = header->p_vaddr + header->p_memsz,
        .dumped = min_u64(header->p_filesz, header->p_memsz),
        .bytes = {contents.data, min_u64(contents.size, header->p_memsz)},
        .permissions = (header->p_flags & PF_R ? MAY_READ : 0U) |
                       (header->p_flags & PF_W ? MAY_WRITE : 0U) |
                       (header->p_flags & PF_X ? MAY_EXECUTE : 0U),
        .is_zeros = header->p_flags & SEGMENT_IS_ZEROS,
    };
    return segment.start < segment.end ? vector_push(&core->segments, segment) : NULL;
}

static void supply_zeros(struct core_file *core)
{
    uint64_t size = 0;
    vector_each (segment, &core->segments)
        size = max_u64(size, segment->is_zeros ? segment->end - segment->start : 0);
    void *zeros = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (zeros == MAP_FAILED)
        return;
    core->zeros.bytes = (struct bytes){zeros, size};
    vector_each (segment, &core->segments) {
        if (segment->is_zeros)
            segment->bytes = bytes_slice(core->zeros.bytes, 0, segment->end - segment->start);
    }
}

static struct error *read_segments(struct core_file *core, const struct core_header *header)
{
    if (header->segment_count > LIMIT_SEGMENTS)
        return limit_passed("segments", LIMIT_SEGMENTS);
    if (header->elf.e_phentsize != sizeof(Elf64_Phdr))
        return error_create(ERROR_CORRUPT, "its list of segments is damaged; take another dump");
    note_extent(core, header->elf.e_phoff, header->segment_count * sizeof(Elf64_Phdr));
    TRY(dump_file_require(&core->file, bytes_slice(core->file.mapped.bytes, header->elf.e_phoff,
                                                   header->segment_count * sizeof(Elf64_Phdr))));
    Elf64_Phdr segment;
    for (uint64_t i = 0; core_header_segment(header, core->file.mapped.bytes, i, &segment); i++) {
        if (segment.p_type == PT_LOAD || segment.p_type == PT_NOTE)
            TRY(add_segment(core, &segment));
    }
    vector_sort_by_key(&core->segments);
    supply_zeros(core);
    return NULL;
}

// Dumpers split and drop segments as they please, so a mapping is cut wherever a segment or a
// mapped file begins or ends.
static struct error *merge_mappings(struct core_file *core)
{
    struct target *target = &core->target;
    AUTO_VECTOR __auto_type files = target->mappings;
    memset(&target->mappings, 0, sizeof(target->mappings));
    vector_sort_by_key(&files);

    AUTO_VECTOR VECTOR(uint64_t) edges = {0};
    vector_each (file, &files) {
        TRY(vector_push(&edges, file->start));
        TRY(vector_push(&edges, file->end));
    }
    vector_each (segment, &core->segments) {
        TRY(vector_push(&edges, segment->start));
        TRY(vector_push(&edges, segment->end));
    }
    vector_sort_by_key(&edges);

    for (size_t i = 1; i < edges.count; i++) {
        struct mapping mapping = {.start = edges.items[i - 1], .end = edges.items[i]};
        const struct mapping *file = vector_find_range(&files, mapping.start);
        const struct segment *segment = vector_find_range(&core->segments, mapping.start);
        if (mapping.start == mapping.end || (!file && !segment))
            continue;
        if (file) {
            mapping.path = file->path;
            mapping.file_offset = file->file_offset + (mapping.start - file->start);
        }
        if (segment) {
            uint64_t held_end = min_u64(segment->start + segment->bytes.size, mapping.end);
            mapping.held = held_end > mapping.start ? held_end - mapping.start : 0;
            mapping.permissions = segment->permissions;
            mapping.permissions_known = true;
            mapping.is_zeros = segment->is_zeros;
        }
        TRY(vector_push(&target->mappings, mapping));
    }
    return NULL;
}

static bool is_elf(struct bytes start)
{
    return bytes_start_with(start, (struct bytes){(const uint8_t *)ELFMAG, SELFMAG});
}

static struct error *find_unlisted_files(struct core_file *core)
{
    AUTO_VECTOR address_ranges starts = {0};
    vector_each (segment, &core->segments) {
        if (!segment->is_zeros)
            TRY(dump_file_require(&core->file, bytes_slice(segment->bytes, 0, SELFMAG)));
        if (is_elf(segment->bytes))
            TRY(vector_push(&starts, (struct address_range){segment->start, segment->end}));
    }
    return link_map_find_files(&core->target, &starts);
}

static struct error *open_core(struct dump_file *file, struct progress *progress,
                               struct target **result)
{
    (void)progress;
    struct core_file *core = ALLOCATED(calloc(1, sizeof(*core)));
    core->target.source = &core_source;
    core->file = dump_file_take(file);
    *result = &core->target;

    struct core_header header;
    struct bytes all = core->file.mapped.bytes;
    // The first section's header may have the count of segments.
    if (core_header_read(all, &header) && header.elf.e_phnum == PN_XNUM) {
        TRY(dump_file_require(&core->file,
                              bytes_slice(all, header.elf.e_shoff, sizeof(Elf64_Shdr))));
        core_header_read(all, &header);
    }
    core->target.arch = arch_find(header.elf.e_machine);
    TRY(error_wrap(read_segments(core, &header), "%s", file->path));
    if (core->target.mappings.count == 0)
        TRY(find_unlisted_files(core));
    TRY(merge_mappings(core));
    core->target.knows_residency = core->extras.resident.count > 0;
    TRY(thread_blocks_examine(&core->target, core->file.mapped.bytes.size));
    return command_line_complete(&core->target, &core->extras);
}

const struct dump_format elf_core_format = {.name = "core", .matches = is_elf, .open = open_core};
