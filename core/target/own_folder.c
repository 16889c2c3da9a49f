#include "core/target/own_folder.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

#include "core/base/text.h"

enum {
    MOST_ENTRIES = 1 << 15
};

struct listing {
    struct dirent **entries;
    int count;
};

static void listing_deinit(struct listing *listing)
{
    for (int i = 0; i < listing->count; i++)
        free(listing->entries[i]);
    free(listing->entries);
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static struct error *listing_init(struct listing *listing, const char *path)
{
    listing->count = scandir(path, &listing->entries, is_visible, versionsort);
    if (listing->count < 0)
        return error_os(errno, "cannot open %s", path);
    return listing->count <= MOST_ENTRIES
               ? NULL
               : error_create(ERROR_REFUSED,
                              "%s is a folder of more than %d files, which is coredig's limit; "
                              "give one of them",
                              path, MOST_ENTRIES);
}

void mapped_files_deinit(mapped_files *files)
{
    vector_each (file, files)
        mapped_file_deinit(file);
    vector_deinit(files);
}

// The result is 0 if the entry is gone, as the runtime deletes its oldest files.
static mode_t find_entry(const char *folder, const struct dirent *entry, struct text *path)
{
    struct stat status;
    text_truncate(path, 0);
    text_format(path, "%s%s%s", folder, string_ends_with(folder, "/") ? "" : "/", entry->d_name);
    return stat(text_string(path), &status) == 0 ? status.st_mode : 0;
}

// The names of a repository's files begin with their time, and so with the same digits.
static bool is_named_alike(const char *name, const char *previous)
{
    return name[0] >= '0' && name[0] <= '9' && name[0] == previous[0];
}

static struct error *map_files(const char *folder, bool (*matches)(struct bytes start),
                               mapped_files *files)
{
    CLEANUP(listing_deinit) struct listing listing = {0};
    AUTO_TEXT struct text path = {0};
    const char *previous = "";
    TRY(listing_init(&listing, folder));
    for (int i = 0; i < listing.count; i++) {
        const char *name = listing.entries[i]->d_name;
        if (!S_ISREG(find_entry(folder, listing.entries[i], &path)))
            continue;
        AUTO_MAPPED_FILE struct mapped_file file = {0};
        AUTO_ERROR struct error *error = mapped_file_init(&file, text_string(&path));
        if (error && error->os_error != ENOENT)
            return TAKE(error);
        if (error || !(file.bytes.size ? matches(file.bytes) : is_named_alike(name, previous)))
            continue;
        TRY(vector_push(files, file));
        file = (struct mapped_file){0};
        previous = name;
    }
    return text_check(&path);
}

struct error *own_folder_map(const char *path, bool (*matches)(struct bytes start),
                             mapped_files *files)
{
    TRY(map_files(path, matches, files));
    if (files->count > 0)
        return NULL;
    CLEANUP(listing_deinit) struct listing listing = {0};
    AUTO_TEXT struct text inner = {0};
    const char *chosen = NULL;
    TRY(listing_init(&listing, path));
    for (int i = 0; i < listing.count; i++) {
        const char *name = listing.entries[i]->d_name;
        size_t before = files->count;
        // A repository is named by its time, and no other folder is looked into.
        if (is_named_alike(name, name) && S_ISDIR(find_entry(path, listing.entries[i], &inner)))
            TRY(map_files(text_string(&inner), matches, files));
        if (files->count > before && chosen)
            return error_create(ERROR_USAGE,
                                "%s has the recordings of several processes, such as %s and %s; "
                                "give one of those folders",
                                path, chosen, name);
        if (files->count > before)
            chosen = name;
    }
    return text_check(&inner);
}
