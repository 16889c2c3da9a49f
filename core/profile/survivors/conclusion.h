// This file concludes a profile of survivors, in whatever way its samples were followed.
#pragma once

#include "core/profile/recording/recorder.h"
#include "core/profile/survivors/survey.h"
#include "core/profile/survivors/tracked_samples.h"

#define SURVIVORS_TITLE "Surviving allocation"

struct survivors {
    // The samples have the addresses that their objects had when the survey was taken. Any that is
    // younger than the survey is left out.
    const struct tracked_samples *table;

    // The survey has been read. It is NULL if only the summary is wanted.
    struct survey *survey;

    // This says why some samples may be void, and completes "since".
    const char *cause;
};

// This is the end of a source's `conclude`. The sampling has no stacks yet, and its tally has the
// bytes that were allocated, whether or not they survived, by the runtime's count and by the
// samples'. What the second lacks of the first is taken to have survived as the rest has, and
// becomes the frame [unaccounted].
struct error *survivors_conclude(struct survivors survivors, struct recorder *recorder,
                                 struct sampling *sampling) MUST_CHECK;
