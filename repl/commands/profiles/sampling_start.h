// These functions begin the sampling that the options of `profile` ask for, in this run of coredig
// or in one that outlives it.
#pragma once

#include "core/profile/sampler/sampler.h"
#include "repl/language/command.h"

// `what` is the kind of profile, or NULL for cpu. The request borrows from the call.
struct error *sampling_request_read(struct call *call, const char *what,
                                    struct sampling_request *request) MUST_CHECK;

// The process runs afterwards.
struct error *sampling_start(struct session *session, const struct sampling_request *request,
                             struct sampler **sampler) MUST_CHECK;

// The detached profile obeys the call's --duration, and writes its --output when it ends.
struct error *sampling_detach(struct call *call, const struct sampling_request *request) MUST_CHECK;

// This writes the sampling to the call's --output, if it has one, and makes the call as partial as
// it is.
struct error *sampling_deliver(struct call *call, const struct sampling *sampling) MUST_CHECK;
