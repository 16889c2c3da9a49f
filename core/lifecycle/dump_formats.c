#include "core/lifecycle/dump_formats.h"

#include <sys/stat.h>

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

static struct error *open_folder(const char *path, const struct runtime *const *runtimes,
                                 struct target **result)
{
    CLEANUP(mapped_files_deinit) mapped_files parts = {0};
    for (; runtimes && *runtimes; runtimes++) {
        struct hooks hooks;
        hooks_copy(&hooks, *runtimes);
        if (hooks.file.comes_as_folder)
            TRY(own_folder_map(path, hooks.file.matches, &parts));
        if (parts.count == 0)
            continue;
        struct target *target;
        TRY(own_file_open_folder(&parts, &target));
        target->format = hooks.file.format;
        target->path = arena_string(&target->arena, path);
        if (!target->path) {
            target_destroy(target);
            return error_no_memory();
        }
        *result = target;
        return NULL;
    }
    return error_create(
        ERROR_USAGE, "%s is a folder, and has no chunks of a recording; give a regular file", path);
}

struct error *dump_open(const char *path, const struct runtime *const *runtimes,
                        struct progress *progress, struct target **result)
{
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return open_folder(path, runtimes, result);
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
