// A program with an allocator of its own, for the plugin of docs/plugins.md.
#include <stdio.h>
#include <sys/prctl.h>

enum {
    ITEMS = 5000,
    DROPPED = 70
};

struct kind {
    const char *name;
    unsigned size;
    unsigned pointers;
};

struct pool {
    char *start;
    char *next;
    void *root;
};

static const struct kind link_kind = {"link", 24, 2};
static const struct kind blob_kind = {"blob", 200, 0};
static const struct kind list_kind = {"list", 16, 1};
static _Alignas(8) char memory[1 << 21];
struct pool tiny_pool = {memory, memory, NULL};

static void **make(const struct kind *kind)
{
    void **object = (void **)tiny_pool.next;
    tiny_pool.next += kind->size;
    object[0] = (void *)kind;
    return object;
}

int main(void)
{
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    void **list = tiny_pool.root = make(&list_kind);
    for (int i = 0; i < DROPPED; i++)
        make(&blob_kind);
    for (int i = 0; i < ITEMS; i++) {
        void **link = make(&link_kind);
        link[1] = list[1];
        link[2] = make(&blob_kind);
        list[1] = link;
    }
    printf("{\"items\": %d, \"dropped\": %d, \"newest\": \"%p\"}\n", ITEMS, DROPPED,
           ((void **)list[1])[2]);
    fflush(stdout);
    return getchar();
}
