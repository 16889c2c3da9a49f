#include "core/target/own_file.h"

struct own_file {
    struct target target;
    struct dump_file file;
};

static struct error *own_file_window(struct target *target, uint64_t address, uint64_t size,
                                     struct window *window)
{
    (void)target;
    (void)size;
    (void)window;
    return error_fault(address, "is not in the file");
}

static void own_file_destroy(struct target *target)
{
    struct own_file *own = (struct own_file *)target;
    dump_file_deinit(&own->file);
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

bool target_is_own_file(const struct target *target)
{
    return target->source == &own_file_source;
}

struct bytes target_file(const struct target *target)
{
    return target_is_own_file(target) ? ((const struct own_file *)target)->file.mapped.bytes
                                      : (struct bytes){0};
}
