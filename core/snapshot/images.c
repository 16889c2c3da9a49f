#include "core/snapshot/images.h"

#include <sys/stat.h>

#include "core/files/mapped_file.h"
#include "core/files/rooted_path.h"

struct snapshot_image {
    uint64_t inode;
    struct mapped_file file;

    // The runtime reads the image through a shared mapping, as it does an assembly without machine
    // code. Such a mapping of any other image only repeats the private ones.
    bool is_used_shared;
};

struct search {
    struct snapshot_images *images;
    const struct target *target;
};

void snapshot_images_deinit(struct snapshot_images *images)
{
    vector_each (image, &images->all)
        mapped_file_deinit(&(*image)->file);
    vector_deinit(&images->all);
    map_deinit(&images->by_path);
    arena_deinit(&images->arena);
}

static struct snapshot_image *find_image(const struct snapshot_images *images,
                                         const struct mapping *mapping)
{
    struct snapshot_image *image =
        mapping->path ? map_get_name(&images->by_path, mapping->path) : NULL;
    return image && image->inode == mapping->inode ? image : NULL;
}

bool snapshot_images_have(const struct snapshot_images *images, const struct mapping *mapping,
                          struct bytes *file)
{
    const struct snapshot_image *image = find_image(images, mapping);
    bool has = image && (image->is_used_shared || !mapping->is_shared);
    *file = has ? image->file.bytes : (struct bytes){0};
    return has;
}

static struct error *open_image(const struct target *target, const struct mapping *mapping,
                                struct mapped_file *file)
{
    AUTO_CLOSE int descriptor = -1;
    struct stat status;
    TRY(rooted_path_open(target->root, mapping->path, &descriptor));
    bool is_same = fstat(descriptor, &status) == 0 && status.st_ino == mapping->inode;
    return is_same ? mapped_file_init_from(file, descriptor, mapping->path) : NULL;
}

static struct error *add_image(const struct search *search, const struct mapping *mapping)
{
    struct snapshot_images *images = search->images;
    if (!mapping || !mapping->path)
        return NULL;
    struct snapshot_image *image = find_image(images, mapping);
    if (!image) {
        image = ALLOCATED(arena_new(&images->arena, struct snapshot_image, 1));
        image->inode = mapping->inode;
        TRY(vector_push(&images->all, image));
        TRY(map_put_name(&images->by_path, mapping->path, image));
        TRY(error_keep_fatal(open_image(search->target, mapping, &image->file)));
    }
    image->is_used_shared |= mapping->is_shared;
    return NULL;
}

static struct error *add_managed_module(void *context, const struct managed_module *module)
{
    const struct search *search = context;
    return add_image(search, target_find_mapping(search->target, module->start));
}

// A file with a private part that can be run or written was loaded, and is not merely being read.
struct error *snapshot_images_find(struct snapshot_images *images, struct program *program)
{
    struct search search = {images, program->target};
    vector_each (mapping, &program->target->mappings) {
        if (!mapping->is_shared && (mapping->permissions & (MAY_EXECUTE | MAY_WRITE)) &&
            !modules_at(program->modules, mapping->start))
            TRY(add_image(&search, mapping));
    }
    return program_offers(program, code.modules)
               ? error_keep_fatal(
                     program->runtime.code.modules(program->instance, add_managed_module, &search))
               : NULL;
}
