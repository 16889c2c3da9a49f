#include "core/modules/pe/download.h"

#include <dlfcn.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include "core/base/text.h"
#include "core/files/new_file.h"

#define LARGEST_DOWNLOAD (16 * GIB)

// These numbers are part of libcurl's binary interface, so its header is not needed to build.
enum {
    OPTION_LOW_SPEED_LIMIT = 19,
    OPTION_LOW_SPEED_TIME = 20,
    OPTION_NO_PROGRESS = 43,
    OPTION_FAIL_ON_ERROR = 45,
    OPTION_FOLLOW_LOCATION = 52,
    OPTION_MAX_REDIRECTS = 68,
    OPTION_CONNECT_TIMEOUT = 78,
    OPTION_NO_SIGNAL = 99,
    OPTION_REDIRECT_PROTOCOLS = 182,
    OPTION_WRITE_DATA = 10001,
    OPTION_URL = 10002,
    OPTION_USER_AGENT = 10018,
    OPTION_PROGRESS_DATA = 10057,
    OPTION_WRITE_FUNCTION = 20011,
    OPTION_PROGRESS_FUNCTION = 20219,
    INFO_RESPONSE_CODE = 0x200002,
    PROTOCOLS_HTTP_AND_HTTPS = 3,
    RESULT_HTTP_ERROR = 22,
};

enum {
    PATIENCE_SECONDS = 30,
    MOST_REDIRECTS = 8,
    STATUS_OK = 200,
};

struct curl {
    void *(*create)(void);
    int (*set)(void *handle, int option, ...);
    int (*perform)(void *handle);
    int (*get)(void *handle, int info, ...);
    const char *(*explain)(int result);
    void (*destroy)(void *handle);
};

struct transfer {
    struct progress *progress;
    const char *path;
    struct new_file file; // It is made when its first bytes come, so that a miss leaves no folders.
    uint64_t size;
    struct error *error;
};

static void transfer_deinit(struct transfer *transfer)
{
    new_file_deinit(&transfer->file);
    error_destroy(transfer->error);
}

// A static program has no loader, and cannot load a library.
static bool load_curl(struct curl *curl)
{
    static const char *const names[] = {"libcurl.so.4", "libcurl-gnutls.so.4"};
    void *library = NULL;
    for (size_t i = 0; i < ARRAY_SIZE(names) && !library && getauxval(AT_BASE) != 0; i++)
        library = dlopen(names[i], RTLD_LAZY | RTLD_NODELETE);
    if (!library)
        return false;
    *curl =
        (struct curl){dlsym(library, "curl_easy_init"),     dlsym(library, "curl_easy_setopt"),
                      dlsym(library, "curl_easy_perform"),  dlsym(library, "curl_easy_getinfo"),
                      dlsym(library, "curl_easy_strerror"), dlsym(library, "curl_easy_cleanup")};
    dlclose(library);
    return true;
}

// If a folder cannot be made, making the file says why.
static struct error *begin_file(struct transfer *transfer)
{
    AUTO_FREE char *folders = ALLOCATED(strdup(transfer->path));
    for (char *slash = folders; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(folders, S_IRWXU | S_IRWXG | S_IRWXO);
    }
    return new_file_init(&transfer->file, transfer->path);
}

static size_t receive(const char *bytes, size_t unit, size_t count, void *context)
{
    struct transfer *transfer = context;
    transfer->size += count;
    if (transfer->size > LARGEST_DOWNLOAD)
        transfer->error = error_create(ERROR_REFUSED, "the file has over 16 GiB");
    else if (!transfer->file.stream)
        transfer->error = begin_file(transfer);
    return transfer->error ? 0 : fwrite(bytes, unit, count, transfer->file.stream);
}

static int report(void *context, int64_t total, int64_t done, int64_t to_send, int64_t sent)
{
    struct progress *progress = context;
    (void)to_send;
    (void)sent;
    if (progress->depth == 1 && total > 0) {
        progress->total = (uint64_t)total;
        progress->done = (uint64_t)done;
    }
    return error_consume(progress_advance(progress, 0));
}

static void configure(const struct curl *curl, void *handle, const char *url,
                      struct transfer *transfer)
{
    static const struct {
        int option;
        long value;
    } numbers[] = {
        {OPTION_LOW_SPEED_LIMIT, KIB},
        {OPTION_LOW_SPEED_TIME, PATIENCE_SECONDS},
        {OPTION_CONNECT_TIMEOUT, PATIENCE_SECONDS},
        {OPTION_NO_PROGRESS, false},
        {OPTION_FAIL_ON_ERROR, true},
        {OPTION_FOLLOW_LOCATION, true},
        {OPTION_MAX_REDIRECTS, MOST_REDIRECTS},
        {OPTION_REDIRECT_PROTOCOLS, PROTOCOLS_HTTP_AND_HTTPS},
        {OPTION_NO_SIGNAL, true},
    };
    array_each (number, numbers)
        curl->set(handle, number->option, number->value);
    curl->set(handle, OPTION_URL, url);
    curl->set(handle, OPTION_USER_AGENT, "coredig");
    curl->set(handle, OPTION_WRITE_FUNCTION, receive);
    curl->set(handle, OPTION_WRITE_DATA, transfer);
    curl->set(handle, OPTION_PROGRESS_FUNCTION, report);
    curl->set(handle, OPTION_PROGRESS_DATA, transfer->progress);
}

struct error *download_file(const char *url, const char *path, struct progress *progress)
{
    struct curl curl;
    if (!load_curl(&curl))
        return error_create(ERROR_UNSUPPORTED, "libcurl cannot be loaded; install it");
    void *handle = ALLOCATED(curl.create());
    AUTO_PROGRESS struct progress *shown = progress_begin(progress, "downloading", 0);
    CLEANUP(transfer_deinit) struct transfer transfer = {.progress = progress, .path = path};
    long status = 0;
    configure(&curl, handle, url, &transfer);
    int result = curl.perform(handle);
    curl.get(handle, INFO_RESPONSE_CODE, &status);
    curl.destroy(handle);
    TRY(progress_check(progress));
    TRY(TAKE(transfer.error));
    if (result != 0 && result != RESULT_HTTP_ERROR)
        return error_create(status ? ERROR_CORRUPT : ERROR_OS, "%s", curl.explain(result));
    if (status != STATUS_OK || transfer.size == 0)
        return error_create(ERROR_NOT_FOUND, "HTTP status %ld", status);
    return new_file_commit(&transfer.file);
}
