#include "core/target/own_file.h"

#include "core/base/limits.h"

struct own_file {
    struct target target;
    struct dump_file file;
    struct file_contents contents;
    mapped_files parts; // A folder has these in place of the file.
};

static struct error *own_file_window(struct target *target, uint64_t address, uint64_t size,
                                     struct window *window)
{
    const struct file_contents *contents = target_contents(target);
    return contents->memory ? contents->memory(contents->context, size, window)
                            : error_fault(address, "is not in the file");
}

static void own_file_destroy(struct target *target)
{
    struct own_file *own = (struct own_file *)target;
    dump_file_deinit(&own->file);
    mapped_files_deinit(&own->parts);
    free(own);
}

static const struct target_source own_file_source = {
    .window = own_file_window,
    .destroy = own_file_destroy,
};

struct error *own_file_open(struct dump_file *file, struct progress *progress,
                            struct target **result)
{
    (void)progress;
    struct own_file *own = ALLOCATED(calloc(1, sizeof(*own)));
    own->target.source = &own_file_source;
    own->target.arch = &arch_x86_64;
    own->file = dump_file_take(file);
    *result = &own->target;
    return NULL;
}

struct error *own_file_open_folder(mapped_files *parts, struct target **result)
{
    TRY(own_file_open(&(struct dump_file){.descriptor = -1}, NULL, result));
    ((struct own_file *)*result)->parts = *parts;
    *parts = (mapped_files){0};
    return NULL;
}

bool target_is_own_file(const struct target *target)
{
    return target->source == &own_file_source;
}

struct bytes target_file(const struct target *target)
{
    return target_file_at(target, 0);
}

size_t target_file_count(const struct target *target)
{
    return target_is_own_file(target) ? max_u64(((const struct own_file *)target)->parts.count, 1)
                                      : 0;
}

struct bytes target_file_at(const struct target *target, size_t index)
{
    const struct own_file *own = (const struct own_file *)target;
    if (index >= target_file_count(target))
        return (struct bytes){0};
    return own->parts.count ? own->parts.items[index].bytes : own->file.mapped.bytes;
}

struct error *target_file_window(struct target *target, uint64_t offset, uint64_t size,
                                 struct window *window)
{
    window->address = offset;
    window->bytes = bytes_slice(target_file(target), offset, size);
    return window->bytes.size > 0 ? dump_file_stream(&((struct own_file *)target)->file, window)
                                  : error_fault(offset, "is beyond the end of the file");
}

const struct file_contents *target_contents(const struct target *target)
{
    return target_is_own_file(target) ? &((const struct own_file *)target)->contents : NULL;
}

void target_set_contents(struct target *target, const struct file_contents *contents)
{
    if (!target_is_own_file(target))
        return;
    ((struct own_file *)target)->contents = *contents;
    target->command_line = contents->command_line;
}

struct error *target_add_listed_thread(struct target *target, uint64_t id)
{
    return target->threads.count < LIMIT_THREADS
               ? target_add_thread(target, &(struct thread){.id = id, .own_id = id})
               : limit_passed("threads", LIMIT_THREADS);
}
