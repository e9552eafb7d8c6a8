/*
 * Messages and fatal errors. A function that meets an error prints it and exits, rather than return
 * a status that its command could only pass on.
 */
#ifndef CLI_FAIL_H
#define CLI_FAIL_H

#include <larder.h>

enum exit_status { EXIT_DONE = 0, EXIT_MISS = 1, EXIT_ERROR = 2 };

/* Prints "larder: " and a line on standard error, with any control character escaped. */
void notice(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* As notice(), after a key, which may hold any bytes. */
void notice_about(const void *key, size_t key_len, const char *message);

/* As notice(), and exits with EXIT_ERROR. */
_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Sets a hook that restores the terminal before any message is printed, or NULL for none. */
void before_messages(void (*release)(void));

/* Fails with the library's message unless the status is LARDER_OK. */
void must(enum larder_status status);

/* As must(), but gives false for LARDER_MISS. */
bool found(enum larder_status status);

/* Fails if an allocation gave NULL. */
void *allocated(void *memory) __attribute__((returns_nonnull));

/* A new string, for the caller to free. */
char *formatted(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* Flushes standard output, and fails if any of it could not be written. */
void flush_output(void);

#endif
