#include "policy/policy.h"

#include <string.h>
#include <strings.h>

#define BLANKS " \t\r\n"

const struct policy policies[POLICY_COUNT] = {
    {"adaptive", SCOPE_ALL, ORDER_TWO_QUEUES, &meter_counter},
    {"clock", SCOPE_ALL, ORDER_OLDEST, &meter_bit},
    {"allkeys-lru", SCOPE_ALL, ORDER_OLDEST, &meter_recency},
    {"allkeys-lfu", SCOPE_ALL, ORDER_OLDEST, &meter_frequency},
    {"allkeys-random", SCOPE_ALL, ORDER_RANDOM, &meter_none},
    {"volatile-lru", SCOPE_TIMED, ORDER_OLDEST, &meter_recency},
    {"volatile-lfu", SCOPE_TIMED, ORDER_OLDEST, &meter_frequency},
    {"volatile-random", SCOPE_TIMED, ORDER_RANDOM, &meter_none},
    {"volatile-ttl", SCOPE_TIMED, ORDER_SOONEST, &meter_deadline},
    [POLICY_NOEVICTION] = {"noeviction", SCOPE_NONE, ORDER_OLDEST, &meter_none},
};

/* Letter case, blanks around the name, and '_' for '-' make no difference. */
static bool spells(const char *text, const char *name)
{
    for (text += strspn(text, BLANKS); *name; text++, name++)
        if (strncasecmp(text, name, 1) != 0 && !(*text == '_' && *name == '-'))
            return false;
    return !text[strspn(text, BLANKS)];
}

unsigned policy_number(const char *name)
{
    unsigned number = 0;

    while (number < POLICY_COUNT && !spells(name, policies[number].name))
        number++;
    return number;
}
