// For the plugin of docs/plugins.md: an object that only one frame holds, of which a megabyte is
// never touched.
#include <stdio.h>
#include <sys/prctl.h>

struct kind {
    const char *name;
    unsigned size;
    unsigned pointers;
};

struct pool {
    const struct kind **start;
    const struct kind **next;
    void *root;
};

static const struct kind local_kind = {"local", 8, 0};
static const struct kind *memory[] = {&local_kind, &local_kind};
struct pool tiny_pool = {memory, memory + 2, memory};

__attribute__((noinline)) static int hold(void)
{
    struct {
        char untouched[1 << 20];
        void *volatile object;
    } frame;
    frame.object = memory + 1;
    puts("{}");
    fflush(stdout);
    return getchar() + !frame.object;
}

int main(void)
{
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    return hold();
}
