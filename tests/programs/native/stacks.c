// Threads that each fill a different amount of their stacks, and report it by their ids. With the
// argument "overflow", the third runs out of stack.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
    THREADS = 4,
    STACK = 2 << 20,
    STEP = 256 << 10,
};

static pthread_barrier_t ready;
static int ids[THREADS];
static int overflowing = -1;

__attribute__((noinline)) static int descend(int depth)
{
    volatile char frame[200];
    frame[0] = (char)depth;
    return depth < 0 ? 0 : descend(depth + 1) + frame[0];
}

static void *work(void *id)
{
    size_t place = (size_t)((int *)id - ids);
    char used[(place + 1) * STEP];
    explicit_bzero(used, sizeof(used));
    ids[place] = gettid();
    pthread_barrier_wait(&ready);
    if ((int)place == overflowing)
        descend(0);
    pause();
    return NULL;
}

int main(int count, char **arguments)
{
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    if (count > 1 && strcmp(arguments[1], "overflow") == 0)
        overflowing = 2;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK);
    pthread_barrier_init(&ready, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++) {
        pthread_t thread;
        pthread_create(&thread, &attributes, work, &ids[i]);
    }
    pthread_barrier_wait(&ready);
    for (int i = 0; i < THREADS; i++)
        printf("%s\"%d\": %d", i ? ", " : "{", ids[i], (i + 1) * STEP);
    puts("}");
    fflush(stdout);
    return getchar();
}
