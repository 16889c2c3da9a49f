#include "core/base/error.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const struct error no_memory = {
    .code = ERROR_NO_MEMORY,
    .is_static = true,
    .message = "out of memory",
};

static const struct error interrupted = {
    .code = ERROR_INTERRUPTED,
    .is_static = true,
    .message = "interrupted",
};

static const struct error stop = {
    .code = ERROR_STOP,
    .is_static = true,
    .message = "stopped early",
};

struct error *error_no_memory(void)
{
    return (struct error *)&no_memory;
}

struct error *error_interrupted(void)
{
    return (struct error *)&interrupted;
}

struct error *error_stop(void)
{
    return (struct error *)&stop;
}

PRINTF_LIKE(3, 0)
static struct error *create_like(struct error model, const char *cause, const char *format,
                                 va_list arguments)
{
    char *head;
    if (vasprintf(&head, format, arguments) < 0)
        return error_no_memory();
    size_t size = strlen(head) + (cause ? strlen(cause) + strlen(": ") : 0) + 1;
    struct error *error = malloc(sizeof(*error) + size);
    if (error) {
        char *message = (char *)(error + 1);
        snprintf(message, size, "%s%s%s", head, cause ? ": " : "", cause ? cause : "");
        *error = model;
        error->message = message;
    }
    free(head);
    return error ? error : error_no_memory();
}

struct error *error_create(enum error_code code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct error *error = create_like((struct error){.code = code}, NULL, format, arguments);
    va_end(arguments);
    return error;
}

void error_destroy(struct error *error)
{
    if (error && !error->is_static)
        free(error);
}

struct error *error_fault(uint64_t address, const char *reason)
{
    struct error *error = error_create(ERROR_FAULT, "0x%" PRIx64 " %s", address, reason);
    if (!error->is_static)
        error->address = address;
    return error;
}

struct error *error_os(int os_error, const char *format, ...)
{
    char buffer[128];
    const char *cause = strerror_r(os_error, buffer, sizeof(buffer));
    struct error model = {.code = ERROR_OS, .os_error = os_error};
    va_list arguments;
    va_start(arguments, format);
    struct error *error = create_like(model, cause, format, arguments);
    va_end(arguments);
    return error;
}

struct error *error_wrap(struct error *cause, const char *format, ...)
{
    if (!cause || cause->is_static)
        return cause;
    va_list arguments;
    va_start(arguments, format);
    struct error *error = create_like(*cause, cause->message, format, arguments);
    va_end(arguments);
    error_destroy(cause);
    return error;
}

const char *error_code_name(enum error_code code)
{
    static const char *const names[] = {
        [ERROR_USAGE] = "usage",
        [ERROR_NOT_FOUND] = "not_found",
        [ERROR_FAULT] = "missing_memory",
        [ERROR_CORRUPT] = "corrupt",
        [ERROR_UNSUPPORTED] = "unsupported",
        [ERROR_REFUSED] = "refused",
        [ERROR_OS] = "os",
        [ERROR_NO_MEMORY] = "out_of_memory",
        [ERROR_INTERRUPTED] = "interrupted",
        [ERROR_ASSERTION] = "assertion",
        [ERROR_SCRIPT] = "script",
        [ERROR_STOP] = "stopped",
    };
    return names[code];
}
