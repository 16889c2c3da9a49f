// This file reads a profile from a file of whichever format.

#include <errno.h>
#include <sys/stat.h>
#include <zlib.h>

#include "core/base/limits.h"
#include "core/files/text_file.h"
#include "core/profile/formats.h"

static void close_packed(gzFile *file)
{
    gzclose(*file);
}

// zlib reads a file that is not compressed as it is.
static struct error *read_unpacked(const char *path, struct text *contents)
{
    struct stat status;
    CLEANUP(close_packed) gzFile file = gzopen(path, "re");
    if (!file || stat(path, &status) != 0)
        return error_os(errno, "cannot open %s", path);
    while (max_u64((uint64_t)status.st_size, contents->length) <= LIMIT_SAVED_RESULT) {
        char block[64 * KIB];
        int size = gzread(file, block, sizeof(block));
        int problem;
        gzerror(file, &problem);
        if (problem == Z_ERRNO)
            return error_os(errno, "cannot read %s", path);
        if (problem != Z_OK)
            return error_create(ERROR_CORRUPT, "%s is damaged or cut off; copy it again", path);
        if (size <= 0)
            return NULL;
        text_append_bytes(contents, block, (size_t)size);
        TRY(text_check(contents));
    }
    return error_create(ERROR_USAGE, "%s has more than %u MiB, which is the limit for such a file",
                        path, (unsigned)(LIMIT_SAVED_RESULT / MIB));
}

struct error *profile_read_file(struct profile *profile, const char *path, struct measure *measure)
{
    AUTO_TEXT struct text contents = {0};
    AUTO_TEXT struct text text = {0};
    TRY(read_unpacked(path, &contents));
    if (profile_is_pprof(text_bytes(&contents)))
        return error_wrap(profile_read_pprof(profile, text_bytes(&contents), measure), "%s", path);
    *measure = (struct measure){0};
    TRY(text_file_decode(text_bytes(&contents), &text));
    if (strlen(text_string(&text)) != text.length)
        return error_create(ERROR_USAGE,
                            "%s is not text, nor a whole profile of pprof's; give a file that "
                            "`profile --output` wrote as .folded or .pb.gz",
                            path);
    return error_wrap(profile_read_folded(profile, text.data), "%s", path);
}
