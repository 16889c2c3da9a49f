#include "core/modules/pe/download.h"

#include <sys/stat.h>

#include "core/base/text.h"
#include "core/files/new_file.h"
#include "core/network/http_client.h"

#define LARGEST_DOWNLOAD (16 * GIB)

enum {
    STATUS_OK = 200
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

static bool receive(void *context, struct bytes piece)
{
    struct transfer *transfer = context;
    transfer->size += piece.size;
    if (transfer->size > LARGEST_DOWNLOAD)
        transfer->error = error_create(ERROR_REFUSED, "the file has over 16 GiB");
    else if (!transfer->file.stream)
        transfer->error = begin_file(transfer);
    return !transfer->error &&
           fwrite(piece.data, 1, piece.size, transfer->file.stream) == piece.size;
}

static bool report(void *context, uint64_t received, uint64_t total)
{
    struct progress *progress = ((struct transfer *)context)->progress;
    if (progress->depth == 1 && total > 0) {
        progress->total = total;
        progress->done = received;
    }
    return !error_consume(progress_advance(progress, 0));
}

struct error *download_file(const char *url, const char *path, struct progress *progress)
{
    AUTO_HTTP_CLIENT struct http_client *client = NULL;
    TRY(http_client_create(&client));
    AUTO_PROGRESS struct progress *shown = progress_begin(progress, "downloading", 0);
    CLEANUP(transfer_deinit) struct transfer transfer = {.progress = progress, .path = path};
    struct http_request request = {
        .url = url, .receive = receive, .goes_on = report, .context = &transfer};
    struct http_response response;
    AUTO_ERROR struct error *failure = http_send(client, &request, &response);
    TRY(progress_check(progress));
    TRY(TAKE(transfer.error));
    TRY(TAKE(failure));
    if (response.status != STATUS_OK || transfer.size == 0)
        return error_create(ERROR_NOT_FOUND, "HTTP status %ld", response.status);
    return new_file_commit(&transfer.file);
}
