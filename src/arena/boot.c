#include "arena/boot.h"

#include <linux/magic.h>
#include <string.h>
#include <sys/vfs.h>
#include <time.h>

#include "arena/locks.h"
#include "base/clock.h"
#include "base/text.h"

#define BOOT_ID "/proc/sys/kernel/random/boot_id"
#define STARTED_SLACK 2 /* Seconds. No machine boots twice in so short a time. */

void boot_describe(struct boot *boot)
{
    struct statfs system;

    *boot = (struct boot){.started = (uint64_t)time(NULL) - clock_now() / SECOND};
    text_read(BOOT_ID, boot->id, sizeof boot->id);
    boot->genuine = boot->id[0] && !statfs(BOOT_ID, &system) && system.f_type == PROC_SUPER_MAGIC;
}

bool boot_is_current(const struct boot *made_in, int fd)
{
    struct statfs system;
    struct boot ours;

    boot_describe(&ours);
    if (ours.id[0] && memcmp(ours.id, made_in->id, sizeof ours.id) == 0)
        return true;
    if (ours.genuine && made_in->genuine)
        return false;
    /*
     * The ids cannot decide. An open handle or a file on tmpfs proves the same boot, since neither
     * survives a reboot. Otherwise compare boot times: setting the date then looks like a reboot,
     * which is the safe mistake.
     */
    return lock_shows_handle(fd) || (!fstatfs(fd, &system) && system.f_type == TMPFS_MAGIC) ||
           ours.started - made_in->started + STARTED_SLACK <= 2 * STARTED_SLACK;
}
