#include "admin/obstacle.h"

static const char *const texts[OBSTACLE_COUNT] = {
    [OBSTACLE_OUTRANKED] = "an attached process declares a larger size, a larger ring or a policy "
                           "that evicts less; reload that process with the new setting",
    [OBSTACLE_UNDER_WAY] = "writes are applying it a little at a time",
    [OBSTACLE_PROTECTED] = "the policy may not evict enough items for it; delete some, or choose "
                           "a larger size or another policy",
    [OBSTACLE_NO_SPACE] = "there is no room for the growth, or for a second file to copy the items "
                          "into; make room, and run `larder apply`",
    [OBSTACLE_ATTACHED] = "the items must be copied into a new file while no other process is "
                          "attached; stop them all, and run `larder apply`",
    [OBSTACLE_OWNER] =
        "the items must be copied into a new file, and that user could not give it "
        "the same owner and group; stop every process, and run `larder apply` as root",
    [OBSTACLE_INTERRUPTED] = "a copy of the items into a new file has not finished, as when a "
                             "worker times out; stop every process, and run `larder apply`",
    [OBSTACLE_SPILLED] = "the policy would protect keys whose values are on the disk; delete them, "
                         "or evict them with `larder config NAME disk-size off`, and reload",
    [OBSTACLE_DISK_SPACE] = "the disk tier's file system has too little space; make room, or "
                            "choose a smaller disk size, and reload",
    [OBSTACLE_DISK_FILE] = "the file declared for the disk tier cannot be used; `larder config "
                           "NAME disk PATH` tries it again, and says why",
};

enum obstacle obstacle_of(enum larder_status status)
{
    switch (status) {
    case LARDER_FULL:
        return OBSTACLE_PROTECTED;
    case LARDER_INVALID:
        return OBSTACLE_ATTACHED;
    case LARDER_DENIED:
        return OBSTACLE_OWNER;
    case LARDER_CHANGED:
        return OBSTACLE_INTERRUPTED;
    case LARDER_NO_MEMORY:
    case LARDER_SYSTEM:
        return OBSTACLE_NO_SPACE;
    default:
        return OBSTACLE_UNDER_WAY;
    }
}

enum obstacle obstacle_to(enum setting setting, enum larder_status status)
{
    if (status == LARDER_BUSY)
        return OBSTACLE_UNDER_WAY;
    if (setting == SETTING_DISK || setting == SETTING_DISK_SIZE)
        return status == LARDER_NO_MEMORY ? OBSTACLE_DISK_SPACE : OBSTACLE_DISK_FILE;
    return setting == SETTING_POLICY ? OBSTACLE_SPILLED : obstacle_of(status);
}

const char *obstacle_text(uint64_t obstacle)
{
    return obstacle < OBSTACLE_COUNT ? texts[obstacle] : NULL;
}
