// Keeps making pages that it marks MADV_DONTDUMP before it writes a secret to them. Once it has
// read a line, it wipes its last argument.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
    BALLAST = 128 << 20, // so that a snapshot takes a while to prepare
    MOST_SECRETS = 50000,
    PAGE = 4096,
};

char *ballast;

// Byte by byte, so that the whole text is nowhere else.
static void write_secret(volatile char *page)
{
    for (const char *letter = "the combination is 1234"; *letter; letter++)
        *page++ = (char)(*letter ^ 1);
}

static void *keep_secrets(void *nothing)
{
    for (int i = 0; i < MOST_SECRETS; i++) {
        char *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        madvise(page, PAGE, MADV_DONTDUMP);
        write_secret(page);
        // The gap keeps the kernel from joining the pages.
        ballast[0] = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != NULL;
        usleep(2000);
    }
    return nothing;
}

int main(int count, char **arguments)
{
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    ballast = memset(malloc(BALLAST), 1, BALLAST);
    pthread_t thread;
    pthread_create(&thread, NULL, keep_secrets, NULL);
    for (char line[16]; puts("{}") && !fflush(stdout) && fgets(line, sizeof(line), stdin);)
        memset(arguments[count - 1], 'x', strlen(arguments[count - 1]));
    return 0;
}
