// The least that any heap walk must cost: summing every word of the heap in a core file.
// Usage: read-floor mmap|pread THREADS CORE < "offset size" lines

#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MOST_RANGES = 1 << 16,
    MOST_THREADS = 256,
    PIECE = 256 * 1024
};

struct range {
    uint64_t offset;
    uint64_t size;
};

struct job {
    int file;
    const char *mapped; // NULL to use pread
    struct range ranges[MOST_RANGES];
    size_t count;
    atomic_size_t next;
    atomic_uint_fast64_t sum;
};

static uint64_t sum_words(const void *start, uint64_t size)
{
    const uint64_t *words = start;
    uint64_t sum = 0;
    for (uint64_t i = 0; i < size / sizeof(*words); i++)
        sum += words[i];
    return sum;
}

static void *work(void *argument)
{
    struct job *job = argument;
    _Alignas(4096) char buffer[PIECE];
    for (size_t i; (i = atomic_fetch_add(&job->next, 1)) < job->count;) {
        struct range range = job->ranges[i];
        if (job->mapped)
            job->sum += sum_words(job->mapped + range.offset, range.size);
        for (uint64_t done = 0; !job->mapped && done < range.size; done += PIECE) {
            size_t size = range.size - done < PIECE ? range.size - done : PIECE;
            if (pread(job->file, buffer, size, (off_t)(range.offset + done)) != (ssize_t)size)
                abort();
            job->sum += sum_words(buffer, size);
        }
    }
    return NULL;
}

int main(int count, char **arguments)
{
    static struct job job;
    unsigned long threads = count == 4 ? strtoul(arguments[2], NULL, 10) : 0;
    if (threads == 0 || threads > MOST_THREADS || (job.file = open(arguments[3], O_RDONLY)) < 0)
        return 2;
    if (strcmp(arguments[1], "mmap") == 0)
        job.mapped =
            mmap(NULL, (size_t)lseek(job.file, 0, SEEK_END), PROT_READ, MAP_PRIVATE, job.file, 0);
    for (char line[64]; job.count < MOST_RANGES && fgets(line, sizeof(line), stdin); job.count++) {
        char *rest;
        job.ranges[job.count].offset = strtoull(line, &rest, 10);
        job.ranges[job.count].size = strtoull(rest, NULL, 10);
    }

    pthread_t helpers[MOST_THREADS];
    for (unsigned long i = 1; i < threads; i++)
        pthread_create(&helpers[i], NULL, work, &job);
    work(&job);
    for (unsigned long i = 1; i < threads; i++)
        pthread_join(helpers[i], NULL);
    printf("%" PRIuFAST64 "\n", (uint_fast64_t)job.sum);
    return 0;
}
