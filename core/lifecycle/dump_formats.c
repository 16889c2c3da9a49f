#include "core/lifecycle/dump_formats.h"

#include "core/formats/packed/file_kind.h"
#include "core/target/elf_core/core_file.h"
#include "core/target/minidump/minidump_file.h"

static const struct dump_format *const formats[] = {
    &elf_core_format,
    &minidump_format,
};

static struct error *open_as(const struct dump_format *format, struct dump_file *file,
                             struct progress *progress, struct target **target)
{
    bool is_unverified = file->is_unverified;
    TRY(format->open(file, progress, target));
    (*target)->format = format->name;
    (*target)->is_unverified = is_unverified;
    (*target)->path = ALLOCATED(arena_string(&(*target)->arena, file->path));
    return NULL;
}

struct error *dump_open(const char *path, struct progress *progress, struct target **result)
{
    CLEANUP(dump_file_deinit) struct dump_file file;
    TRY(dump_file_init(&file, path, progress));
    TRY(file_kind_require_dump(path, file.mapped.bytes));
    array_each (format, formats) {
        if (!(*format)->matches(file.mapped.bytes))
            continue;
        struct target *target = NULL;
        struct error *error = open_as(*format, &file, progress, &target);
        if (error)
            target_destroy(target);
        else
            *result = target;
        return error;
    }
    return error_create(ERROR_UNSUPPORTED, "%s is a kind of dump that coredig cannot read", path);
}
