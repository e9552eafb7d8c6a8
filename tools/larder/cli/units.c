#include "cli/units.h"

#include <bsd/inttypes.h>
#include <ctype.h>
#include <grp.h>
#include <math.h>
#include <pwd.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "cli/command.h"

static const struct time_unit {
    uint64_t ms;
    const char *names[5];
} time_units[] = {
    {86400000, {"d", "day", "days"}},
    {3600000, {"h", "hr", "hrs", "hour", "hours"}},
    {60000, {"m", "min", "mins", "minute", "minutes"}},
    {1000, {"s", "sec", "secs", "second", "seconds"}},
    {1, {"ms", "msec", "millisecond", "milliseconds"}},
};

uint64_t parse_size(const char *text)
{
    uint64_t bytes;

    must(larder_parse_size(text, &bytes));
    return bytes;
}

uint64_t parse_ceiling(const char *text)
{
    uint64_t bytes = parse_size(text);

    if (bytes == 0)
        fail("a cache always has a ceiling; give a size of at least %s",
             size_label(LARDER_SIZE_MIN).text);
    return bytes;
}

uint64_t parse_size_or_off(const char *text)
{
    uint64_t bytes = strcasecmp(text, "off") == 0 ? 0 : parse_size(text);

    return bytes ? bytes : UINT64_MAX;
}

uint64_t parse_mode(const char *text)
{
    int error;
    uint64_t mode = strtou(text, NULL, 8, 1, 0777, &error);

    if (error)
        fail("'%s' is not a mode; write it in octal, such as 0660", text);
    return mode;
}

uid_t parse_user(const char *text)
{
    const struct passwd *user = getpwnam(text);
    int error;
    uid_t number = (uid_t)strtou(text, NULL, 10, 0, UINT32_MAX, &error);

    if (!user && error)
        fail("there is no user '%s'; give the name or the number of the pool's user", text);
    return user ? user->pw_uid : number;
}

static int64_t parse_from(const char *text, int64_t least)
{
    int error;
    int64_t number = strtoi(text, NULL, 10, least, INT64_MAX, &error);

    if (error)
        fail("'%s' is not a whole number from %" PRId64 " to %" PRId64, text, least, INT64_MAX);
    return number;
}

uint64_t parse_count(const char *text)
{
    return (uint64_t)parse_from(text, 1);
}

int64_t parse_integer(const char *text)
{
    return parse_from(text, INT64_MIN);
}

/* The milliseconds in a unit, or 0 if there is no such unit. */
static uint64_t unit_ms(const char *word, size_t length)
{
    for (const struct time_unit *unit = time_units; unit < time_units + COUNT_OF(time_units);
         unit++)
        for (size_t i = 0; i < COUNT_OF(unit->names) && unit->names[i]; i++)
            if (strlen(unit->names[i]) == length && strncasecmp(word, unit->names[i], length) == 0)
                return unit->ms;
    return 0;
}

static const char *past_spaces(const char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    return text;
}

uint64_t parse_duration(const char *text)
{
    const char *at = past_spaces(text);
    double ms = 0;

    do {
        char *end;
        double number = strtod(at, &end);
        bool decimal = end > at && end == at + strspn(at, "0123456789.");
        const char *word = past_spaces(end);

        for (at = word; isalpha((unsigned char)*at);)
            at++;
        /* Only a lone number is seconds: "1h30" more likely means minutes. */
        uint64_t unit = !*word && ms == 0 ? 1000 : unit_ms(word, (size_t)(at - word));
        if (!decimal || !unit)
            fail("'%s' is not a duration; write it as 500ms, 30s, 5m, 1h30m or 7d", text);
        ms += number * (double)unit;
        at = past_spaces(at);
    } while (*at);

    if (ms >= 0x1p63)
        return INT64_MAX;
    /* In floating point 1.1 * 1000 is slightly over 1100, which must not round up to 1101. */
    return ms > 0 ? (uint64_t)fmax(1, ceil(ms - 1e-6)) : 0;
}

uint64_t parse_interval(const char *text)
{
    uint64_t ms = parse_duration(text);

    if (ms == 0)
        fail("an interval cannot be 0; try 1s");
    return ms;
}

struct label label(const char *format, ...)
{
    struct label result;
    va_list values;

    va_start(values, format);
    vsnprintf(result.text, sizeof result.text, format, values);
    va_end(values);
    return result;
}

struct label size_label(uint64_t bytes)
{
    const char *unit = "BKMGTPE";
    double amount = (double)bytes;

    for (; amount >= 1023.95; unit++)
        amount /= 1024;
    return label("%g%c", round(amount * 10) / 10, *unit);
}

struct label exact_size_label(uint64_t bytes)
{
    struct label rounded = size_label(bytes);
    uint64_t read_back;

    if (larder_parse_size(rounded.text, &read_back) == LARDER_OK && read_back == bytes)
        return rounded;
    return bytes % 1024 ? label("%" PRIu64 "B", bytes) : label("%" PRIu64 "K", bytes / 1024);
}

struct label duration_label(uint64_t ms)
{
    const struct time_unit *unit = time_units;

    while (unit->ms > 1 && ms < unit->ms)
        unit++;
    uint64_t rest = unit->ms > 1000 ? ms % unit->ms / unit[1].ms : 0;
    if (rest == 0)
        return label("%" PRIu64 "%s", ms / unit->ms, unit->names[0]);
    return label("%" PRIu64 "%s%" PRIu64 "%s", ms / unit->ms, unit->names[0], rest,
                 unit[1].names[0]);
}

struct label percent_label(double share)
{
    return isnan(share) ? label("-") : label("%.1f%%", 100 * share);
}

struct label date_label(uint64_t seconds_since_1970)
{
    struct label result = {"?"};
    time_t seconds = (time_t)seconds_since_1970;
    struct tm date;

    if (gmtime_r(&seconds, &date))
        strftime(result.text, sizeof result.text, "%F %T UTC", &date);
    return result;
}

struct label user_label(uid_t uid)
{
    const struct passwd *user = getpwuid(uid);

    return user ? label("%s", user->pw_name) : label("%u", uid);
}

struct label group_label(gid_t gid)
{
    const struct group *group = getgrgid(gid);

    return group ? label("%s", group->gr_name) : label("%u", gid);
}
