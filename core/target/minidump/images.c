// This file reads a minidump's lists of loaded and unloaded modules.

#include "core/base/limits.h"
#include "core/target/minidump/reader.h"

#define VERSION_SIGNATURE 0xfeef04bdU

static struct error *add_image(struct minidump *dump, struct listed_image image,
                               uint32_t path_offset, struct target *target)
{
    if (target->images.count == LIMIT_MODULES)
        return limit_passed("modules", LIMIT_MODULES);
    if (image.start >= image.end)
        return NULL;
    AUTO_TEXT struct text path = {0};
    minidump_append_string(dump, path_offset, &path);
    if (path.length == 0)
        text_format(&path, "image%016" PRIx64, image.start);
    image.path = ALLOCATED(text_keep(&path, &target->arena));
    return vector_push(&target->images, image);
}

struct error *minidump_read_images(struct minidump *dump, struct target *target)
{
    struct minidump_module module;
    minidump_each (module, dump, STREAM_MODULES) {
        struct listed_image image = {
            .start = module.start,
            .end = module.start + module.size,
            .time_stamp = module.time_stamp,
            .debug_record =
                minidump_bytes(dump, module.debug_record.offset, module.debug_record.size),
        };
        if (module.version_signature == VERSION_SIGNATURE)
            image.version = ALLOCATED(arena_format(&target->arena, "%u.%u.%u.%u", module.major,
                                                   module.minor, module.build, module.revision));
        TRY(add_image(dump, image, module.path, target));
    }
    struct minidump_unloaded_module unloaded;
    struct minidump_unloaded_module previous = {0};
    minidump_each (unloaded, dump, STREAM_UNLOADED_MODULES) {
        // The writer has been seen to repeat one entry 65,536 times.
        if (unloaded.start == previous.start && unloaded.size == previous.size &&
            unloaded.time_stamp == previous.time_stamp)
            continue;
        previous = unloaded;
        struct listed_image image = {
            .start = unloaded.start,
            .end = unloaded.start + unloaded.size,
            .time_stamp = unloaded.time_stamp,
            .is_unloaded = true,
        };
        TRY(add_image(dump, image, unloaded.path, target));
    }
    return NULL;
}
