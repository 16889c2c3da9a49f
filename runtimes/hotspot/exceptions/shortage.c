#include "runtimes/hotspot/exceptions/shortage.h"

// A program may throw the error with any message, so only these parts of one are passed on.
static const struct shortage shortages[] = {
    {EXHAUSTED_HEAP, "Java heap space"},
    {EXHAUSTED_HEAP, "GC overhead limit exceeded"},
    {EXHAUSTED_TYPE_DATA, "Metaspace"},
    {EXHAUSTED_TYPE_DATA, "Compressed class space"},
    {EXHAUSTED_NATIVE, "direct buffer memory"},
    {EXHAUSTED_NATIVE, "Direct buffer memory"},
    {EXHAUSTED_NATIVE, "unable to create native thread"},
    {EXHAUSTED_NATIVE, "unable to create new native thread"},
    {EXHAUSTED_LENGTH, "Requested array size exceeds VM limit"},
};

struct shortage java_find_shortage(const char *message)
{
    array_each (shortage, shortages) {
        if (message && strstr(message, shortage->name))
            return *shortage;
    }
    return (struct shortage){EXHAUSTED_UNKNOWN, NULL};
}
