#include "follow/trouble.h"

#include <stdarg.h>
#include <stdio.h>

static char latest[TROUBLE_MAX];

void trouble_set(const char *format, ...)
{
    va_list values;

    va_start(values, format);
    vsnprintf(latest, sizeof latest, format, values);
    va_end(values);
}

const char *trouble_text(void)
{
    return latest;
}
