#include "core/modules/pe/stores.h"

#include <ctype.h>
#include <dirent.h>

#include "core/modules/candidates.h"
#include "core/modules/pe/download.h"

struct search {
    const struct wanted_file *wanted;
    struct candidates folders;
    struct text tried;
};

static void search_deinit(struct search *search)
{
    candidates_deinit(&search->folders);
    text_deinit(&search->tried);
}

// Windows ignores the case of names, so a copy may have any. The folder is empty or ends in a
// slash.
static void append_ignoring_case(struct text *folder, const char *name)
{
    size_t length = folder->length;
    text_append(folder, name);
    if (access(text_string(folder), F_OK) == 0)
        return;
    text_truncate(folder, length);
    DIR *entries = opendir(length > 0 ? text_string(folder) : ".");
    const struct dirent *entry = NULL;
    while (entries && (entry = readdir(entries)) &&
           !string_equal_ignoring_case(entry->d_name, name))
        continue;
    text_append(folder, entry ? entry->d_name : name);
    if (entries)
        closedir(entries);
}

static struct error *try_path(const struct wanted_file *wanted, const char *path)
{
    AUTO_MAPPED_FILE struct mapped_file file = {0};
    return error_consume(mapped_file_init(&file, path))
               ? NULL
               : wanted->try_file(wanted->module, path, &file);
}

// The parts of the relative path come from a dump, and must not lead out of the folder.
static struct error *try_under(struct search *search, const char *folder, const char *relative)
{
    AUTO_TEXT struct text path = {0};
    AUTO_FREE char *parts = ALLOCATED(strdup(relative));
    text_append(&path, folder);
    char *rest = parts;
    for (const char *part; (part = strsep(&rest, "/\\"));) {
        if (search->wanted->search->file || string_equal(part, ".."))
            return NULL;
        if (path.length > 0 && !string_ends_with(path.data, "/"))
            text_append_char(&path, '/');
        append_ignoring_case(&path, part);
    }
    TRY(text_check(&path));
    text_format(&search->tried, "%s\n", text_string(&path));
    return try_path(search->wanted, text_string(&path));
}

// A large store has a further level, of the first two letters of the name.
static struct error *try_folder(struct search *search, const char *folder)
{
    const struct wanted_file *wanted = search->wanted;
    AUTO_TEXT struct text stored = {0};
    AUTO_TEXT struct text tier = {0};
    TRY(add_candidate(&search->folders, "%s", folder));
    if (wanted->search->file ||
        candidate_is_repeated(&search->folders, search->folders.paths.count - 1))
        return NULL;
    text_format(&stored, "%s/%s/%s", wanted->name, wanted->key, wanted->name);
    text_format(&tier, "%.2s/%s", wanted->name, text_string(&stored));
    TRY(try_under(search, folder, wanted->name));
    TRY(try_under(search, folder, text_string(&stored)));
    size_t shown = search->tried.length;
    TRY(try_under(search, folder, text_string(&tier)));
    text_truncate(&search->tried, shown);
    return NULL;
}

static struct error *try_beside(struct search *search, const char *neighbour)
{
    if (!neighbour)
        return NULL;
    AUTO_FREE char *folder =
        ALLOCATED(strndup(neighbour, (size_t)(path_basename(neighbour) - neighbour)));
    return try_folder(search, folder);
}

// The sysroot stands for the module's drive.
static struct error *try_sysroot(struct search *search, const char *sysroot)
{
    const struct module *module = search->wanted->module;
    const char *colon = strchr(module->path, ':');
    const char *folder = colon && colon < module->name ? colon + 1 : module->path;
    AUTO_TEXT struct text path = {0};
    text_format(&path, "%.*s%s", (int)(module->name - folder), folder, search->wanted->name);
    return try_under(search, sysroot, text_string(&path));
}

static void append_escaped(struct text *url, const char *part)
{
    if (!string_ends_with(text_string(url), "/"))
        text_append_char(url, '/');
    for (const unsigned char *next = (const unsigned char *)part; *next; next++)
        text_format(url, isalnum(*next) || strchr("-._", *next) ? "%c" : "%%%02X", *next);
}

// A file that is not the one that was asked for does not stay in the cache.
static struct error *try_server(struct search *search, struct symbol_place *server)
{
    const struct wanted_file *wanted = search->wanted;
    AUTO_TEXT struct text url = {0};
    AUTO_TEXT struct text path = {0};
    text_append(&url, server->location);
    text_append(&path, server->cache);
    const char *parts[] = {wanted->name, wanted->key, wanted->name};
    array_each (part, parts) {
        append_escaped(&url, *part);
        text_format(&path, "/%s", *part);
    }
    TRY(text_check(&url));
    TRY(text_check(&path));
    AUTO_ERROR struct error *error =
        server->is_unreachable
            ? error_create(ERROR_OS, "it has not answered before")
            : download_file(url.data, path.data, wanted->module->owner->progress);
    if (error_is_fatal(error))
        return TAKE(error);
    server->is_unreachable = error && error->code == ERROR_OS;
    if (!error)
        TRY(try_path(wanted, path.data));
    if (!error && !wanted->search->file)
        unlink(path.data);
    // A server's URL may have a password, so it is not shown.
    text_format(&search->tried, "a server of _NT_SYMBOL_PATH: %s\n",
                error ? error->message : "it has sent a file");
    return NULL;
}

struct error *stores_search(const struct wanted_file *wanted, struct symbol_path *symbol_path)
{
    struct modules *modules = wanted->module->owner;
    const struct module_file *binary = wanted->module->binary.file;
    CLEANUP(search_deinit) struct search search = {.wanted = wanted};
    if (wanted->name[strspn(wanted->name, ".")] == '\0')
        return NULL;
    if (modules->paths.sysroot)
        TRY(try_sysroot(&search, modules->paths.sysroot));
    for (size_t i = 0; i < modules->paths.debug_dir_count; i++)
        TRY(try_folder(&search, modules->paths.debug_dirs[i]));
    TRY(try_beside(&search, modules->paths.executable));
    TRY(try_beside(&search, modules->target->path));
    TRY(try_beside(&search, binary ? binary->path : NULL));
    for (size_t i = 0; i < symbol_path->count && !wanted->search->file; i++) {
        struct symbol_place *place = &symbol_path->places[i];
        TRY(place->cache ? try_server(&search, place) : try_folder(&search, place->location));
    }
    wanted->search->tried = ALLOCATED(text_keep(&search.tried, &modules->arena));
    return NULL;
}
