#include "core/lifecycle/dump_formats.h"

#include "core/formats/packed/file_kind.h"
#include "core/program/hooks.h"
#include "core/target/elf_core/core_file.h"
#include "core/target/minidump/minidump_file.h"
#include "core/target/own_file.h"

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

// The format has no name if nothing reads the file.
static struct dump_format find_format(struct bytes start, const struct runtime *const *runtimes)
{
    array_each (format, formats) {
        if ((*format)->matches(start))
            return **format;
    }
    for (; runtimes && *runtimes; runtimes++) {
        struct hooks hooks;
        hooks_copy(&hooks, *runtimes);
        if (hooks.file.matches && hooks.file.matches(start))
            return (struct dump_format){hooks.file.format, hooks.file.matches, own_file_open};
    }
    return (struct dump_format){0};
}

struct error *dump_open(const char *path, const struct runtime *const *runtimes,
                        struct progress *progress, struct target **result)
{
    CLEANUP(dump_file_deinit) struct dump_file file;
    TRY(dump_file_init(&file, path, progress));
    struct dump_format format = find_format(file.mapped.bytes, runtimes);
    if (format.open != own_file_open)
        TRY(file_kind_require_dump(path, file.mapped.bytes));
    if (!format.name)
        return error_create(ERROR_UNSUPPORTED, "%s is a kind of dump that coredig cannot read",
                            path);
    struct target *target = NULL;
    struct error *error = open_as(&format, &file, progress, &target);
    if (error)
        target_destroy(target);
    else
        *result = target;
    return error;
}
