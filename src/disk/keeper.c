#include "disk/keeper.h"

#include "log/tier.h"
#include "reclaim/recover.h"

static enum larder_status refuse_stopped(const char *doing)
{
    return fail(LARDER_BUSY,
                "a stopped process is %s; resume or kill it (`larder ls NAME` lists those "
                "attached), and try again",
                doing);
}

enum larder_status keeper_begin(struct arena *arena, bool waits)
{
    uint64_t *keeper = &tier_of(arena)->keeper;
    enum larder_status status = arena_need_token(arena);
    struct patience patience = {0};

    while (status == LARDER_OK) {
        uint64_t seen = shared_load(keeper);

        if ((!seen || !liveness_alive(&arena->liveness, seen)) &&
            shared_cas(keeper_begin, keeper, seen, arena_token(arena)))
            break;
        if (!waits || !patience_wait(&patience, seen))
            status = refuse_stopped("changing the disk tier or the policy");
    }
    return status;
}

void keeper_end(struct arena *arena)
{
    shared_release(keeper_end, &tier_of(arena)->keeper, 0);
}

static uint8_t *flag_of(const struct arena *arena, const struct lane *lane)
{
    return &tier_of(arena)->spills[lane_number(arena, lane)];
}

enum larder_status keeper_await_spillers(struct arena *arena, bool waits)
{
    for (unsigned number = 0; number < arena->layout.lanes; number++) {
        struct lane *lane = lane_at(arena, number);
        struct patience patience = {0};

        while (shared_acquire(flag_of(arena, lane))) {
            recover_all(arena);
            if (lane_take(arena, lane, 0)) {
                keeper_leave(arena, lane);
                lane_release(lane);
            } else if (!waits || !patience_wait(&patience, 0)) {
                return refuse_stopped("moving values to the disk");
            }
        }
    }
    return LARDER_OK;
}

/* Order: the acquire pairs with keeper_end(), so a policy that it has switched to is seen. */
bool keeper_is_at_work(const struct arena *arena)
{
    uint64_t keeper = shared_acquire(&tier_of(arena)->keeper);

    return keeper && liveness_alive(&arena->liveness, keeper);
}

bool keeper_admit(struct arena *arena, const struct lane *lane)
{
    shared_store(keeper_flag, flag_of(arena, lane), 1);
    cmm_smp_mb();
    return !keeper_is_at_work(arena);
}

void keeper_leave(struct arena *arena, const struct lane *lane)
{
    shared_release(keeper_unflag, flag_of(arena, lane), 0);
}
