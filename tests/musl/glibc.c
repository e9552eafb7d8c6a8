/* What Debian's build of Check calls in glibc, for a program that has musl. No check is made. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

/* Declares a function that the linker knows by glibc's name, and begins its definition. */
#define GLIBC(symbol, declaration)                                                                 \
    declaration __asm__(symbol);                                                                   \
    declaration
#define UNUSED __attribute__((unused))

#pragma GCC diagnostic ignored "-Wformat-nonliteral"

GLIBC("__vfprintf_chk",
      int checked_vfprintf(FILE *out, UNUSED int level, const char *format, va_list arguments))
{
    return vfprintf(out, format, arguments);
}

GLIBC("__vsnprintf_chk",
      int checked_vsnprintf(char *to, size_t size, UNUSED int level, UNUSED size_t capacity,
                            const char *format, va_list arguments))
{
    return vsnprintf(to, size, format, arguments);
}

GLIBC("__fprintf_chk", int checked_fprintf(FILE *out, UNUSED int level, const char *format, ...))
{
    va_list arguments;

    va_start(arguments, format);
    int length = vfprintf(out, format, arguments);
    va_end(arguments);
    return length;
}

GLIBC("__printf_chk", int checked_printf(UNUSED int level, const char *format, ...))
{
    va_list arguments;

    va_start(arguments, format);
    int length = vprintf(format, arguments);
    va_end(arguments);
    return length;
}

GLIBC("__snprintf_chk", int checked_snprintf(char *to, size_t size, UNUSED int level,
                                             UNUSED size_t capacity, const char *format, ...))
{
    va_list arguments;

    va_start(arguments, format);
    int length = vsnprintf(to, size, format, arguments);
    va_end(arguments);
    return length;
}

GLIBC("__longjmp_chk", void checked_longjmp(jmp_buf to, int value))
{
    longjmp(to, value);
}

/* Check's handler matters only to a thread that is cancelled while it reports a result. */
GLIBC("__pthread_register_cancel", void register_cancel(UNUSED void *handler))
{
}

GLIBC("__pthread_unregister_cancel", void unregister_cancel(UNUSED void *handler))
{
}
