// A live C target. It obeys one command a line, and answers each with a line of JSON.
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    UNTOUCHED = 1 << 30,
    PAGE = 4096
};

volatile long total;
volatile long signals;
char *sparse;
char *secret;

__attribute__((noinline)) void tick(long number)
{
    total += number;
}

// On arm64 this is a loop around an exclusive store, unless the compiler may use later additions.
__attribute__((noinline)) void tick_atomically(long number)
{
    __atomic_fetch_add(&total, number, __ATOMIC_SEQ_CST);
}

// The store is followed at once by a system call, which on arm64 cannot be stepped over.
static void tick_and_call(long number)
{
#ifdef __aarch64__
    __asm__ volatile("mov x8, %2; str %1, [%0]; svc 0"
                     :
                     : "r"(&total), "r"(total + number), "i"(SYS_getpid)
                     : "x0", "x8", "memory");
#else
    total += number;
#endif
}

// On arm64 this loop has a way out of its own for a failure.
__attribute__((noinline)) void swap_if_equal(long expected)
{
#ifdef __aarch64__
    __asm__ volatile("1: ldxr x9, [%0]; cmp x9, %1; b.ne 2f; stxr w9, %2, [%0]; cbnz w9, 1b\n"
                     "b 3f; 2: clrex; 3:"
                     :
                     : "r"(&total), "r"(expected), "r"(expected + 1)
                     : "x9", "cc", "memory");
#else
    if (total == expected)
        total = expected + 1;
#endif
}

static void count_signal(int number)
{
    (void)number;
    signals++;
}

static void *tick_once(void *number)
{
    tick(*(long *)number);
    return NULL;
}

static void *idle(void *nothing)
{
    pause();
    return nothing;
}

static void say_farewell(void)
{
    puts("farewell");
}

static void *serve(void *program);

static void obey(const char *line, char *program)
{
    long count = strtol(line + strcspn(line, " "), NULL, 10);
    pthread_t thread;
    for (long i = 1; i <= count && strncmp(line, "tick", 4) == 0; i++)
        tick(i);
    for (long i = 1; i <= count && strncmp(line, "atomic", 6) == 0; i++)
        tick_atomically(i);
    for (long i = 1; i <= count && strncmp(line, "call", 4) == 0; i++)
        tick_and_call(i);
    if (strncmp(line, "swap", 4) == 0)
        swap_if_equal(count);
    for (long i = 1; i <= count && strncmp(line, "threads", 7) == 0; i++) {
        pthread_create(&thread, NULL, tick_once, &i);
        pthread_join(thread, NULL);
    }
    for (long i = 1; i <= count && strncmp(line, "idlers", 6) == 0; i++)
        pthread_create(&thread, NULL, idle, NULL);
    if (strncmp(line, "fill", 4) == 0)
        memset(sparse, 1, UNTOUCHED);
    if (strncmp(line, "exec", 4) == 0)
        execl(program, program, "again", NULL);
    if (strncmp(line, "exit", 4) == 0)
        exit((int)count);
    if (strncmp(line, "farewell", 8) == 0)
        atexit(say_farewell);
    if (strncmp(line, "orphan", 6) == 0) {
        pthread_create(&thread, NULL, serve, program);
        pthread_exit(NULL);
    }
}

static long microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void *serve(void *program)
{
    long elapsed = 0;
    for (char line[64];;) {
        printf("{\"total\": %ld, \"elapsed_us\": %ld, \"signals\": %ld}\n", total, elapsed,
               signals);
        fflush(stdout);
        if (!fgets(line, sizeof(line), stdin))
            exit(0);
        long start = microseconds();
        obey(line, program);
        elapsed = microseconds() - start;
    }
}

int main(int count, char **arguments)
{
    (void)count;
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    signal(SIGUSR1, count_signal);
    sparse = mmap(NULL, UNTOUCHED, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(sparse, UNTOUCHED, MADV_NOHUGEPAGE);
    sparse[UNTOUCHED / 2] = 42;
    secret = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    secret[0] = 1;
    madvise(secret, PAGE, MADV_DONTDUMP);
    serve(arguments[0]);
}
