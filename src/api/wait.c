#include "api/wait.h"

#include "waits/waits.h"

/* The section keeps the futex mapped. If the cache has gone, the next step says so. */
bool sleep_unless_due(struct larder *cache, const struct larder_wait *wait, uint64_t give_up)
{
    struct section section;

    if (clock_now() >= give_up)
        return false;
    if (handle_enter(cache, INTENT_READ, &section) == LARDER_OK) {
        wait_sleep(section.arena, wait, give_up);
        grace_leave(section.pass);
    }
    return true;
}

void larder_sleep(struct larder *cache, const struct larder_wait *wait, uint64_t timeout_ms)
{
    sleep_unless_due(cache, wait, clock_after(clock_now(), timeout_ms));
}
