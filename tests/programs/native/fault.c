// A C program with three parked threads. It writes through a bad pointer, or with any argument
// calls through a null one.
#include <pthread.h>
#include <stddef.h>
#include <unistd.h>

enum {
    WORKERS = 3
};

typedef struct job {
    int id;
    struct job *next;
} job;

job last = {2, NULL};
job first = {1, &last};
const char greeting[] = "read-only hello";
void (*volatile callback)(void);
static pthread_barrier_t parked;

static void *work(void *unused)
{
    pthread_barrier_wait(&parked);
    for (;;)
        pause();
    return unused;
}

__attribute__((noinline)) static void store(volatile int *place, int value)
{
    *place = value; // the fault
}

int main(int count, char **arguments)
{
    (void)arguments;
    pthread_barrier_init(&parked, NULL, WORKERS + 1);
    for (int i = 0; i < WORKERS; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, work, NULL);
    }
    pthread_barrier_wait(&parked);
    usleep(200 * 1000);
    if (count > 1)
        callback();
    store((int *)0x1230, first.id);
    return greeting[count];
}
