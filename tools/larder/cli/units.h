/* Quantities as people type and read them. On bad text, a parser exits with an example. */
#ifndef CLI_UNITS_H
#define CLI_UNITS_H

#include <stdint.h>
#include <sys/types.h>

uint64_t parse_size(const char *text);
uint64_t parse_count(const char *text);
int64_t parse_integer(const char *text);

/* A size for a cache, which is never 0: the library would take that for "no change". */
uint64_t parse_ceiling(const char *text);

/* The size of something optional. "off" and 0 give UINT64_MAX, the library's value for "off". */
uint64_t parse_size_or_off(const char *text);

/* A file's permissions, in octal. */
uint64_t parse_mode(const char *text);

/* A user's name or number. */
uid_t parse_user(const char *text);

/* "30", "30s", "500ms", "1.5 hours" or "1h30m", in milliseconds, rounded up. */
uint64_t parse_duration(const char *text);

/* A duration between two samples, which is never 0. */
uint64_t parse_interval(const char *text);

/* A short text, returned by value so that several fit in one call of printf(). */
struct label {
    char text[48];
};

struct label label(const char *format, ...) __attribute__((format(printf, 1, 2)));
struct label size_label(uint64_t bytes);  /* 512B, 1.5K, 64M */
struct label duration_label(uint64_t ms); /* 250ms, 30s, 1h5m */
struct label percent_label(double share); /* 99.5% */
struct label date_label(uint64_t seconds_since_1970);
struct label user_label(uid_t uid);
struct label group_label(gid_t gid);

/* A size that parses back exactly: 1050K, where size_label() gives 1M. */
struct label exact_size_label(uint64_t bytes);

#endif
