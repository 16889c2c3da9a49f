#include "core/target/minidump/minidump_file.h"

#include "core/target/minidump/reader.h"

#define FULL_DUMP_HAS_IT "; a full dump has all of the memory"

enum {
    WITH_FULL_MEMORY = 0x2,
    WITH_PRIVATE_MEMORY = 0x200,
};

struct minidump_file {
    struct target target;
    struct dump_file file;
    piece_vector pieces;
};

static struct error *missing(const struct target *target, const struct mapping *mapping,
                             uint64_t address)
{
    if (mapping && mapping->permissions_known && !(mapping->permissions & MAY_READ))
        return error_fault(address, "was reserved or guarded, so the dump has nothing there");
    if (!target->omission)
        return error_fault(address, mapping ? "was mapped, but the dump leaves it out"
                                            : "is not in the dump");
    return error_fault(address, mapping ? "was mapped, but the dump leaves it out" FULL_DUMP_HAS_IT
                                        : "is not in the dump" FULL_DUMP_HAS_IT);
}

static struct error *minidump_window(struct target *target, uint64_t address, uint64_t size,
                                     struct window *window)
{
    struct minidump_file *dump = (struct minidump_file *)target;
    const struct piece *piece = vector_find_range(&dump->pieces, address);
    if (piece && address - piece->start < piece->bytes.size) {
        window->bytes = bytes_slice(piece->bytes, address - piece->start, size);
        return dump_file_stream(&dump->file, window);
    }
    const struct mapping *mapping = target_find_mapping(target, address);
    TRY(target_supply_window(target, mapping, size, window));
    if (window->bytes.size > 0)
        return NULL;
    return piece ? error_fault(address, "is in the part of the dump that was cut off; " //
                               MINIDUMP_CUT_OFF_REMEDY)
                 : missing(target, mapping, address);
}

static void minidump_destroy(struct target *target)
{
    struct minidump_file *dump = (struct minidump_file *)target;
    vector_deinit(&dump->pieces);
    dump_file_deinit(&dump->file);
    free(dump);
}

static struct address_range minidump_find_stored(struct target *target, struct address_range range)
{
    const struct minidump_file *dump = (struct minidump_file *)target;
    const struct piece *piece = vector_find_range(&dump->pieces, range.start);
    if (!piece || range.end - piece->start > piece->bytes.size)
        return range;
    return dump_file_find_stored(&dump->file, piece->bytes.data + (range.start - piece->start),
                                 range);
}

static const struct target_source minidump_source = {
    .window = minidump_window,
    .destroy = minidump_destroy,
    .find_stored = minidump_find_stored,
};

static const char *name_omission(uint64_t flags)
{
    if (flags & WITH_FULL_MEMORY)
        return NULL;
    return flags & WITH_PRIVATE_MEMORY ? "the memory that is shared or read-only, such as code"
                                       : "the heap, and most other memory but the stacks";
}

static struct error *read_streams(struct minidump_file *dump, struct minidump *streams)
{
    struct target *target = &dump->target;
    target->omission = name_omission(streams->header.flags);
    TRY(minidump_read_pieces(streams, &dump->pieces));
    TRY(minidump_read_images(streams, target));
    TRY(minidump_read_mappings(streams, &dump->pieces, target));
    TRY(minidump_read_threads(streams, target));
    target->bytes_cut_off = max_u64(streams->extent, streams->file.size) - streams->file.size;
    return minidump_read_facts(streams, target);
}

static struct error *open_minidump(struct dump_file *file, struct progress *progress,
                                   struct target **result)
{
    (void)progress;
    struct minidump_file *dump = ALLOCATED(calloc(1, sizeof(*dump)));
    dump->target.source = &minidump_source;
    dump->target.system = SYSTEM_WINDOWS;
    dump->target.arch = &arch_x86_64_windows;
    dump->file = dump_file_take(file);
    *result = &dump->target;

    struct minidump streams;
    TRY(error_wrap(minidump_init(&streams, dump->file.mapped.bytes), "%s", file->path));
    TRY(minidump_require_x64(&streams, file->path));
    return error_wrap(read_streams(dump, &streams), "%s", file->path);
}

const struct dump_format minidump_format = {
    .name = "minidump", .matches = minidump_matches, .open = open_minidump};
