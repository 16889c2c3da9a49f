// Threads that wait in several ways, and an end that the argument chooses. With "wait", it instead
// reports what it has had from malloc, and stays.
#define _GNU_SOURCE
#include <alloca.h>
#include <assert.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define OPAQUE __attribute__((noinline))

enum {
    WORKERS = 3,
    SMALL_BLOCKS = 20000,
    SMALL = 1000,
    LARGE = 5 << 20,
};

static pthread_mutex_t held;
static volatile pid_t workers[WORKERS];
static void *blocks[SMALL_BLOCKS];
void *volatile large;

OPAQUE void *await_signal(void *unused)
{
    volatile char roomy[9000] = {1};
    workers[0] = (pid_t)syscall(SYS_gettid);
    while (roomy[0])
        pause();
    return unused;
}

OPAQUE void *await_time(void *size)
{
    *(volatile char *)alloca((size_t)size) = 1;
    workers[1] = (pid_t)syscall(SYS_gettid);
    for (;;)
        sleep(1000);
}

OPAQUE void *await_mutex(void *unused)
{
    workers[2] = (pid_t)syscall(SYS_gettid);
    pthread_mutex_lock(&held);
    return unused;
}

static int is_asleep(pid_t thread)
{
    char text[256];
    snprintf(text, sizeof(text), "/proc/self/task/%d/stat", thread);
    FILE *file = fopen(text, "r");
    int found = file && fgets(text, sizeof(text), file) && strstr(text, ") S ");
    if (file)
        fclose(file);
    return found;
}

OPAQUE void give_up(int signal)
{
    (void)signal;
    abort();
}

static int compare(const void *left, const void *right)
{
    assert(left == right);
    return 0;
}

OPAQUE void report(void)
{
    for (int i = 0; i < SMALL_BLOCKS; i++)
        blocks[i] = memset(malloc(SMALL), 1, SMALL);
    for (int i = 0; i < SMALL_BLOCKS; i += 4)
        free(blocks[i]);
    large = memset(malloc(LARGE), 1, LARGE);
    printf("{\"malloc in use\": %d, \"malloc free\": %d}\n", SMALL_BLOCKS / 4 * 3 * SMALL + LARGE,
           SMALL_BLOCKS / 4 * SMALL);
    fflush(stdout);
    getchar();
}

OPAQUE void end(const char *how)
{
    void *volatile block = malloc(1);
    if (strcmp(how, "wait") == 0)
        report();
    if (strcmp(how, "assert") == 0)
        qsort(blocks, 3, sizeof(*blocks), compare);
    if (strcmp(how, "free") == 0)
        free(block);
    if (strcmp(how, "handled") == 0) {
        signal(SIGSEGV, give_up);
        large = memchr(large, 1, LARGE);
    }
    free(block);
    exit(1);
}

int main(int count, char **arguments)
{
    void *(*const works[WORKERS])(void *) = {await_signal, await_time, await_mutex};
    pthread_mutexattr_t kind;
    pthread_mutexattr_init(&kind);
    pthread_mutexattr_settype(&kind, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&held, &kind);
    pthread_mutex_lock(&held);
    for (int i = 0; i < WORKERS; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, works[i], (void *)100);
        while (!is_asleep(workers[i]))
            usleep(1000);
    }
    end(arguments[count - 1]);
}
