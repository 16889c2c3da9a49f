// The attach listener is the thread of a JVM that carries out jcmd's commands. This file has the
// JVM start it, makes sure that its socket is that JVM's own, and sends commands. Every wait has an
// end.
#pragma once

#include "runtimes/hotspot/attach/user.h"
#include "runtimes/hotspot/vm/instance.h"

struct listener {
    struct hotspot *jvm;
    struct jvm_user user;
    int socket; // This leads to the socket's file.
};

// A listener needs its deinit even if this fails.
struct error *listener_init(struct listener *listener, struct hotspot *jvm) MUST_CHECK;
void listener_deinit(struct listener *listener);

// This appends what the command prints, without its last newline. Most commands that fail only say
// so there, so the caller must look for the words of success.
struct error *listener_call(const struct listener *listener, const char *command,
                            unsigned patience_seconds, struct text *reply) MUST_CHECK;

// This gives one of the JVM's boolean flags, which is unknown if it cannot be read.
struct error *listener_read_flag(struct hotspot *jvm, const char *name, struct cell *value)
    MUST_CHECK;
