// A JVM heeds only its own user, whose root may not be ours. These functions let the calling thread
// act as that user, and keep files for the JVM in its /tmp.
#pragma once

#include <sys/types.h>

#include "core/plugin.h"

struct jvm_user {
    uint64_t pid;
    uid_t uid; // These two are its effective ids, as coredig's namespace has them.
    gid_t gid;
    int temporary; // This leads to the JVM's /tmp.
};

struct error *jvm_user_init(struct jvm_user *user, uint64_t pid) MUST_CHECK;
void jvm_user_deinit(struct jvm_user *user);

// A zeroed guise has changed nothing.
struct guise {
    bool is_on;
    uid_t uid;
    gid_t gid;
    int dumpable;
};

#define AUTO_GUISE CLEANUP(guise_drop)

// This thread, and no other, has the user's effective ids until the guise is dropped.
struct error *guise_assume(struct guise *guise, const struct jvm_user *user) MUST_CHECK;
void guise_drop(struct guise *guise);

// An exchange is a private folder in the JVM's /tmp. It is deleted with all that is in it, so a
// command that the JVM carries out too late leaves nothing behind. A zeroed exchange has none.
struct exchange {
    const struct jvm_user *user;
    char name[32];
    int folder;
};

struct error *exchange_init(struct exchange *exchange, const struct jvm_user *user) MUST_CHECK;
void exchange_deinit(struct exchange *exchange);

// This appends the path by which the JVM knows a file of the exchange.
void exchange_append_path(const struct exchange *exchange, const char *name, struct text *path);

// These copy the whole of an open file into the exchange, and a file of the JVM's out of it.
struct error *exchange_put(const struct exchange *exchange, const char *name, int source)
    MUST_CHECK;
struct error *exchange_get(const struct exchange *exchange, const char *name, int destination)
    MUST_CHECK;
