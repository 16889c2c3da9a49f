// Fills a second arena beyond one heap, makes blocks that get mappings of their own, and reports
// what mallinfo2 says.
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

enum {
    SMALL_BLOCKS = 40000,
    SMALL = 1000,
    LARGE = 5 << 20,
};

static void *blocks[SMALL_BLOCKS];
void *large[3];

static void *allocate(void *nothing)
{
    for (int i = 0; i < SMALL_BLOCKS; i++)
        blocks[i] = memset(malloc(SMALL), 1, SMALL);
    for (int i = 0; i < SMALL_BLOCKS; i += 4)
        free(blocks[i]);
    return nothing;
}

int main(void)
{
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    pthread_t thread;
    pthread_create(&thread, NULL, allocate, NULL);
    pthread_join(thread, NULL);
    large[0] = memset(malloc(LARGE), 1, LARGE);
    large[1] = memset(aligned_alloc(256, LARGE), 1, LARGE);
    large[2] = memset(aligned_alloc(1 << 16, LARGE), 1, LARGE);
    setvbuf(stdin, NULL, _IONBF, 0);
    setvbuf(stdout, NULL, _IONBF, 0);
    struct mallinfo2 info = mallinfo2();
    printf("{\"malloc in use\": %zu, \"malloc free\": %zu}\n", info.uordblks + info.hblkhd,
           info.fordblks);
    return getchar();
}
