#include "cli/fail.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "output/escape.h"

static void (*release_terminal)(void);

void before_messages(void (*release)(void))
{
    release_terminal = release;
}

static void begin_message(void)
{
    flockfile(stderr);
    if (release_terminal)
        release_terminal();
    fputs("larder: ", stderr);
}

static void end_message(void)
{
    fputc('\n', stderr);
    funlockfile(stderr);
}

void notice_about(const void *key, size_t key_len, const char *message)
{
    begin_message();
    escape_print(stderr, key, key_len);
    fprintf(stderr, ": %s", message);
    end_message();
}

__attribute__((format(printf, 1, 0))) static void say(const char *format, va_list values)
{
    char message[4 * LARDER_KEY_MAX];

    vsnprintf(message, sizeof message, format, values);
    begin_message();
    escape_print(stderr, message, strlen(message));
    end_message();
}

void notice(const char *format, ...)
{
    va_list values;

    va_start(values, format);
    say(format, values);
    va_end(values);
}

void fail(const char *format, ...)
{
    va_list values;

    va_start(values, format);
    say(format, values);
    va_end(values);
    exit(EXIT_ERROR);
}

void must(enum larder_status status)
{
    if (status != LARDER_OK)
        fail("%s", larder_last_error());
}

bool found(enum larder_status status)
{
    if (status == LARDER_MISS)
        return false;
    must(status);
    return true;
}

void *allocated(void *memory)
{
    if (!memory)
        fail("out of memory");
    return memory;
}

char *formatted(const char *format, ...)
{
    va_list values;
    char *text;

    va_start(values, format);
    int length = vasprintf(&text, format, values);
    va_end(values);
    return allocated(length < 0 ? NULL : text);
}

void flush_output(void)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        fail("cannot write the output: %s", strerror(errno));
}
