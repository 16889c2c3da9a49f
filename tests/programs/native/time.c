// Spends its time at three sites, about 60 to 30 to 10, in the way that its argument names. For
// each line of input it reports the nanoseconds that it has measured at each, and the rounds that
// it made.
#define _GNU_SOURCE
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

static const int parts[] = {6, 3, 1};
static atomic_long spent[3];
static atomic_long rounds;
static pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
static sem_t ordered;
static sem_t held;
static int order;
static const char *way;
volatile long state = 1;

static bool is(const char *name)
{
    return strcmp(way, name) == 0;
}

static long now(void)
{
    struct timespec time;
    clock_gettime(is("short") || is("deep") ? CLOCK_THREAD_CPUTIME_ID : CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

static void work(int steps)
{
    for (int i = 0; i < steps; i++)
        state = (state ^ state >> 7) * 31 + i;
}

static void *hold(void *unused)
{
    while (sem_wait(&ordered) == 0) {
        int site = order;
        pthread_mutex_lock(&gate);
        sem_post(&held);
        if (!is("switch"))
            usleep(5000 * parts[site]);
        pthread_mutex_unlock(&gate);
    }
    return unused;
}

static long spend(int site)
{
    if (is("lock") || is("switch")) {
        order = site;
        sem_post(&ordered);
        sem_wait(&held);
    }
    long began = now();
    if (is("lock")) {
        pthread_mutex_lock(&gate);
        pthread_mutex_unlock(&gate);
    } else if (is("switch")) {
        work(order == 0 ? 100000 : 50000);
    } else if (is("sleep")) {
        usleep(3000 * parts[site]);
    } else if (is("naps")) {
        for (int i = 0; i < parts[site]; i++)
            usleep(1000);
    } else {
        while (now() < began + parts[site] * 1000000L)
            work(20000);
    }
    return now() - began;
}

#define SITE(NAME, INDEX)                                                                          \
    __attribute__((noinline)) static void *NAME(void *unused)                                      \
    {                                                                                              \
        spent[INDEX] += spend(INDEX);                                                              \
        return unused;                                                                             \
    }

SITE(most, 0)
SITE(some, 1)
SITE(least, 2)

static pthread_t start(const char *name, void *(*run)(void *))
{
    pthread_t thread;
    pthread_create(&thread, NULL, run, NULL);
    pthread_setname_np(thread, name);
    return thread;
}

static long descend(int depth)
{
    volatile long room[16] = {depth > 0 ? descend(depth - 1) : 0};
    while (depth == 0) {
        if (is("short"))
            pthread_join(start("brief", most), NULL);
        else
            most(NULL);
        some(NULL);
        least(NULL);
        rounds++;
    }
    return room[0];
}

static void *serve(void *unused)
{
    state += descend(is("deep") ? 1000 : 0);
    return unused;
}

static void *idle(void *unused)
{
    while (state)
        sleep(1000);
    return unused;
}

int main(int count, char **arguments)
{
    char line[64];
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    way = arguments[count - 1];
    sem_init(&ordered, 0, 0);
    sem_init(&held, 0, 0);
    start("idler", idle);
    start("holder", hold);
    start("spender", serve);
    while (rounds == 0)
        usleep(10000);
    do {
        printf("{\"most\": %ld, \"some\": %ld, \"least\": %ld, \"rounds\": %ld}\n", spent[0],
               spent[1], spent[2], rounds);
        fflush(stdout);
    } while (fgets(line, sizeof(line), stdin));
}
