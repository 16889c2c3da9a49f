// Variables in each kind of place, in the frames of a fault. Its argument chooses how it ends.
#define _GNU_SOURCE
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define OPAQUE __attribute__((noinline))

struct span {
    long start;
    long end;
};

enum unit {
    METRES,
    FEET
};

volatile long sink;
int *volatile nowhere = (int *)0x40;

OPAQUE void use(long value)
{
    sink += value;
}

OPAQUE long width(struct span span)
{
    use(span.start);
    return span.end - span.start;
}

static inline __attribute__((always_inline)) void store(int value, double scale)
{
    int doubled = value * 2;
    *nowhere = doubled; // the fault
    use(doubled + (long)scale);
}

OPAQUE void innermost(int count, double ratio, float weight, struct span span)
{
    const int limit = 42;
    for (int step = 0; step < count; step++) {
        int count = step * 3 + 1;
        long square = (long)count * count;
        if (step == 2)
            store(count, ratio * weight);
        use(square + limit);
    }
    use(width(span) + (long)(ratio + weight));
}

OPAQUE void overwritten(int first, long second, enum unit unit)
{
    static unsigned short calls = 9;
    int samples[3] = {first, first + 1, calls++};
    bool is_metric = unit == METRES;
    use(second);
    use(samples[sink % 3] + is_metric);
    innermost((int)sink % 2 + 5, 2.5, 0.25F, (struct span){sink, -4});
    use(0);
}

OPAQUE void outermost(int seed, const char *label)
{
    struct span kept = {seed, seed * 10L};
    unsigned char flags = 0x81;
    overwritten(seed, 77, FEET);
    use(kept.start + kept.end + flags + label[0]);
}

static void give_up(int signal)
{
    use(signal);
    abort();
}

// The kernel leaves a plain handler's siginfo unwritten, where these words pass for a SIGHUP's.
OPAQUE void litter_stack(void)
{
    volatile long litter[8192];
    for (size_t i = 0; i < sizeof(litter) / sizeof(*litter); i++)
        litter[i] = SIGHUP;
}

OPAQUE int descend(int depth)
{
    volatile char padding[100] = {(char)depth};
    return sink < 0 ? 0 : descend(depth + 1) + padding[0];
}

int main(int count, char **arguments)
{
    const char *how = count > 1 ? arguments[1] : "";
    if (strcmp(how, "handled") == 0) {
        signal(SIGSEGV, give_up);
        litter_stack();
    }
    if (strcmp(how, "protected") == 0)
        nowhere = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (strcmp(how, "truncated") == 0)
        nowhere = mmap(NULL, 4096, PROT_WRITE, MAP_SHARED, memfd_create("empty", 0), 0);
    if (strcmp(how, "data") == 0)
        ((void (*)(void)) & sink)();
    if (strcmp(how, "divide") == 0)
        use(count / sink);
    if (strcmp(how, "recurse") == 0)
        use(descend(0));
    outermost(count + 10, "label");
    return 0;
}
