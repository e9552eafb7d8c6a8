/* Small helpers. Those that can fail end the process with a message. */
#ifndef BENCH_UTIL_H
#define BENCH_UTIL_H

#include <larder.h>

#define COUNT(array) (sizeof(array) / sizeof(*(array)))
#define PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

enum { FAILED = 2 }; /* The exit status of an error. */
enum { KIB = 1 << 10, MIB = 1 << 20 };

/* Nanoseconds on a clock that all processes share. */
uint64_t now_ns(void);
void sleep_ns(uint64_t ns);

/* This thread's CPU time, and its page faults. Each is a system call. */
uint64_t cpu_ns(void);
uint64_t page_faults(void);

/* Zeroed memory, to free(). */
void *allocate(size_t count, size_t size);

/* Zeroed memory that later children share. It lasts as long as the process. */
void *allocate_shared(size_t count, size_t size);

/* A formatted string, to free(). */
char *format(const char *pattern, ...) PRINTF(1);

/* A size for people, such as "64 MiB". Returned by value, so there is nothing to free. */
struct size_text {
    char text[24];
} size_text(uint64_t bytes);

/* Ends the process unless the status is LARDER_OK. */
void must(enum larder_status status);

/* Sorts the values, and gives the one that this share of them, 0 to 1, does not exceed. */
double percentile(double *values, size_t count, double share);
double sorted_percentile(const double *sorted, size_t count, double share);

/* The value on the first line "NAME: value" of a file in /proc, or "" if there is none. */
struct field {
    char text[128];
} proc_field(const char *path, const char *name);

/* Whether the machine can spare that much memory now. */
bool memory_available(uint64_t bytes);

#endif
