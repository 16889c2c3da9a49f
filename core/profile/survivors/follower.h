// A follower stops a collector where it has decided on the fate of its objects, and follows the
// sampled ones from outside. It has a thread and a view of the process of its own, so that the
// process never waits while samples are named.
#pragma once

#include "core/profile/recording/recorder.h"
#include "core/profile/survivors/followed_objects.h"
#include "core/profile/survivors/survey.h"

struct follower;

// This does what is slow, and leaves the process as it is. The follower must be destroyed even if
// it fails, and before the recorder and the objects are.
struct error *follower_create(struct recorder *recorder, struct followed_objects *objects,
                              struct follower **result) MUST_CHECK;

// This lets the process go, untraced.
void follower_destroy(struct follower *follower);

// This gives the own id of a thread in which the follower needs all debug slots, or 0.
uint64_t follower_reserved_thread(const struct follower *follower);

// From here on, each sample of the recorder's events is added to the objects.
struct error *follower_start(struct follower *follower) MUST_CHECK;

// This reads a survey at the process's next rest, and binds a copy of the objects as they are then.
struct error *follower_survey(struct follower *follower, struct survey *survey,
                              struct followed_objects *copy) MUST_CHECK;

// This says why objects were last made void, and completes "since". It holds until the next survey.
const char *follower_cause(const struct follower *follower);
