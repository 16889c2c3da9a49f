// Gets itself into the shape that its arguments ask for, reports, and waits.
//   library PATH   calls the library's `serve`, which calls back
//   threads N      twice (maps its own file again)      name TEXT
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
    PAGE = 4096,
    SMALL_STACK = 1 << 16,
    TICKETS = 50000
};

int answer = 42;

__attribute__((noinline)) static void report_and_wait(void)
{
    printf("{\"pid\": %d}\n", getpid());
    fflush(stdout);
    answer += getchar();
}

static void *park(void *unused)
{
    for (;;)
        pause();
    return unused;
}

static void start_threads(long count)
{
    pthread_attr_t small;
    pthread_t thread;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, SMALL_STACK);
    while (count-- > 0) {
        if (pthread_create(&thread, &small, park, NULL) != 0)
            abort();
    }
    usleep(200 * 1000);
}

int main(int count, char **arguments)
{
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    const char *how = count > 1 ? arguments[1] : "";
    if (strcmp(how, "library") == 0) {
        void (*serve)(int, void (*)(void)) = dlsym(dlopen(arguments[2], RTLD_NOW), "serve");
        serve(TICKETS, report_and_wait);
    }
    if (strcmp(how, "threads") == 0)
        start_threads(atol(arguments[2]));
    if (strcmp(how, "name") == 0)
        prctl(PR_SET_NAME, arguments[2]);
    if (strcmp(how, "twice") == 0) {
        int self = open("/proc/self/exe", O_RDONLY);
        const char *again = mmap((void *)0x10000000, (size_t)lseek(self, 0, SEEK_END), PROT_READ,
                                 MAP_PRIVATE, self, 0);
        answer += again[0] - 0x7f;
    }
    report_and_wait();
    return answer;
}
