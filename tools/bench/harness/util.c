#include "util.h"

#include <err.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>

enum { SECOND_NS = 1000000000 };

static uint64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * SECOND_NS + now.tv_nsec;
}

uint64_t now_ns(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t cpu_ns(void)
{
    return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

uint64_t page_faults(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_minflt;
}

void sleep_ns(uint64_t ns)
{
    nanosleep(&(struct timespec){(time_t)(ns / SECOND_NS), (long)(ns % SECOND_NS)}, NULL);
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory)
        err(FAILED, "cannot allocate %zu times %zu bytes", count, size);
    return memory;
}

void *allocate_shared(size_t count, size_t size)
{
    void *memory =
        mmap(NULL, count * size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        err(FAILED, "cannot map %zu times %zu bytes", count, size);
    return memory;
}

char *format(const char *pattern, ...)
{
    char *text;
    va_list args;
    va_start(args, pattern);
    if (vasprintf(&text, pattern, args) < 0)
        err(FAILED, "vasprintf");
    va_end(args);
    return text;
}

struct size_text size_text(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB"};
    size_t unit = 0;
    for (; bytes >= KIB && bytes % KIB == 0 && unit + 1 < COUNT(units); unit++)
        bytes /= KIB;
    struct size_text size;
    snprintf(size.text, sizeof size.text, "%" PRIu64 " %.3s", bytes, units[unit]);
    return size;
}

void must(enum larder_status status)
{
    if (status == LARDER_MISS || status == LARDER_EXISTS || status == LARDER_SHORT_BUFFER)
        errx(FAILED, "larder answered '%s'", larder_status_name(status));
    if (status != LARDER_OK)
        errx(FAILED, "%s", larder_last_error());
}

static int ascending(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

double percentile(double *values, size_t count, double share)
{
    qsort(values, count, sizeof *values, ascending);
    return sorted_percentile(values, count, share);
}

double sorted_percentile(const double *sorted, size_t count, double share)
{
    return sorted[(size_t)fmax(ceil(share * (double)count) - 1, 0)];
}

struct field proc_field(const char *path, const char *name)
{
    FILE *file = fopen(path, "re");
    if (!file)
        err(FAILED, "%s", path);
    struct field field = {""};
    for (char line[256]; !*field.text && fgets(line, sizeof line, file);)
        if (strncmp(line, name, strlen(name)) == 0)
            sscanf(line + strlen(name), " : %127[^\n]", field.text);
    fclose(file);
    return field;
}

bool memory_available(uint64_t bytes)
{
    uint64_t kib = strtoull(proc_field("/proc/meminfo", "MemAvailable").text, NULL, 10);
    return kib * KIB > bytes + bytes / 8;
}
