#include "repl/result_file.h"

#include <errno.h>

#include "core/target/core_file.h"

struct error *result_file_init(struct new_file *file, const char *path)
{
    if (file_is_core(path) || file_is_executable(path))
        return error_create(
            ERROR_REFUSED, "%s is a dump or a program, and would be lost; name another file", path);
    return new_file_init(file, path);
}

struct error *result_file_check(const char *path)
{
    AUTO_NEW_FILE struct new_file trial = {0};
    return result_file_init(&trial, path);
}

struct error *result_file_write(const char *path, const struct text *contents)
{
    AUTO_NEW_FILE struct new_file file = {0};
    TRY(text_check(contents));
    TRY(result_file_init(&file, path));
    if (fwrite(text_string(contents), 1, contents->length, file.stream) != contents->length)
        return error_os(errno, "cannot write %s", path);
    return new_file_commit(&file);
}
