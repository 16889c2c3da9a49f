// This clock serves deadlines and durations. It counts nanoseconds, and never goes back.
#pragma once

#include <stdint.h>
#include <time.h>

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_SECOND UINT64_C(1000000000)

static inline uint64_t timespec_to_ns(struct timespec time)
{
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

static inline struct timespec timespec_from_ns(uint64_t span)
{
    return (struct timespec){(time_t)(span / NS_PER_SECOND), (long)(span % NS_PER_SECOND)};
}

static inline uint64_t monotonic_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return timespec_to_ns(now);
}

static inline void sleep_ns(uint64_t span)
{
    struct timespec time = timespec_from_ns(span);
    nanosleep(&time, NULL);
}

// This is the processor time that the calling thread has used.
static inline uint64_t thread_cpu_ns(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return timespec_to_ns(used);
}
