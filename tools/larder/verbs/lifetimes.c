#include "verbs/lifetimes.h"

#include "cli/clock.h"
#include "verbs/session.h"

struct expiry word_expiry(struct request *r, size_t n, int64_t how, bool positive)
{
    const struct host *host = r->session->host;
    int64_t ms = word_integer(r, n);

    if ((positive && ms <= 0) || __builtin_mul_overflow(ms, how & IN_SECONDS ? 1000 : 1, &ms) ||
        (!(how & AS_DATE) && ms > INT64_MAX / 2 &&
         ms > INT64_MAX - (int64_t)clock_ms(CLOCK_REALTIME)))
        refuse(r, "ERR invalid expire time in '%s' command", r->verb->name);
    if (!(how & AS_DATE))
        return (struct expiry){ms, 0};
    return (struct expiry){host->map_date ? host->map_date(r, ms) : ms, LARDER_EXPIRE_AT};
}

int word_expiry_option(const struct request *r, size_t n)
{
    static const char *const options[] = {
        [0] = "px", [IN_SECONDS] = "ex", [AS_DATE] = "pxat", [AS_DATE | IN_SECONDS] = "exat"};
    int how = AS_DATE | IN_SECONDS;

    while (how >= 0 && !word_is(r, n, options[how]))
        how--;
    return how;
}
