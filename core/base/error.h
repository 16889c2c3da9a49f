// Errors are values. A function that can fail returns `struct error *`: NULL on success, otherwise
// an error that the caller owns and must return or destroy. Outputs come last.
#pragma once

#include <stdbool.h>

#include "core/base/cleanup.h"

enum error_code {
    ERROR_USAGE,       // The request is malformed.
    ERROR_NOT_FOUND,   // A name, file or object does not exist.
    ERROR_FAULT,       // Target memory is missing, and the error has its address.
    ERROR_CORRUPT,     // The target's data break an invariant.
    ERROR_UNSUPPORTED, // The target or its runtime cannot answer this.
    ERROR_REFUSED,     // An answer could be wrong, or the action unsafe.
    ERROR_OS,          // A system call failed, and the error has its errno.
    ERROR_NO_MEMORY,
    ERROR_INTERRUPTED,
    ERROR_ASSERTION,
    ERROR_SCRIPT, // A script, or a program that coredig ran, failed by itself.
    ERROR_STOP,   // This is no failure: a visitor or a consumer of rows has seen enough.
};

struct error {
    enum error_code code;
    bool is_static;
    int os_error;
    uint64_t address;
    const char *message;
};

struct error *error_create(enum error_code code, const char *format, ...) PRINTF_LIKE(2, 3)
    MUST_CHECK __attribute__((returns_nonnull));
void error_destroy(struct error *error);

// The message is "ADDRESS <reason>".
struct error *error_fault(uint64_t address, const char *reason) MUST_CHECK
    __attribute__((returns_nonnull));

// The message is "<format>: <strerror>".
struct error *error_os(int os_error, const char *format, ...) PRINTF_LIKE(2, 3) MUST_CHECK
    __attribute__((returns_nonnull));

// This consumes the cause, and returns it with "<format>: " before its message. NULL stays NULL,
// and a static error stays as it is.
struct error *error_wrap(struct error *cause, const char *format, ...) PRINTF_LIKE(2, 3) MUST_CHECK;

// These allocate nothing.
struct error *error_no_memory(void) __attribute__((returns_nonnull));
struct error *error_interrupted(void) __attribute__((returns_nonnull));
struct error *error_stop(void) __attribute__((returns_nonnull));

const char *error_code_name(enum error_code code);

// This says whether the error says nothing about the target, so that no fallback should hide it.
static inline bool error_is_fatal(const struct error *error)
{
    return error && (error->code == ERROR_NO_MEMORY || error->code == ERROR_INTERRUPTED);
}

// This consumes the error, and says whether there was one. It serves attempts whose failure is an
// answer.
static inline bool error_consume(struct error *error)
{
    if (!error)
        return false;
    error_destroy(error);
    return true;
}

// This consumes an error with this code, and passes any other on.
static inline struct error *error_ignore(struct error *error, enum error_code code)
{
    if (!error || error->code != code)
        return error;
    error_destroy(error);
    return NULL;
}

// This consumes any error but a fatal one. It serves steps that only add to a result.
static inline struct error *error_keep_fatal(struct error *error)
{
    if (error_is_fatal(error))
        return error;
    error_destroy(error);
    return NULL;
}

static inline void error_destroy_indirect(struct error **error)
{
    error_destroy(*error);
}

#define AUTO_ERROR CLEANUP(error_destroy_indirect)

// This returns the call's error, if it has one, from the enclosing function.
#define TRY(call)                                                                                  \
    do {                                                                                           \
        struct error *try_error_ = (call);                                                         \
        if (try_error_)                                                                            \
            return try_error_;                                                                     \
    } while (0)

// This yields the result of an allocation, or returns from the enclosing function if it failed.
#define ALLOCATED(call)                                                                            \
    ({                                                                                             \
        __auto_type allocated_ = (call);                                                           \
        if (!allocated_)                                                                           \
            return error_no_memory();                                                              \
        allocated_;                                                                                \
    })
