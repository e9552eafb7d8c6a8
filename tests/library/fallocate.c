/* File systems with a part of fallocate() or none, which a seccomp filter stands in for. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "support/cache.h"

/* gVisor has only mode 0. */
static bool refuse_modes_from(unsigned first)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_fallocate, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[1])),
        BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, first, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EOPNOTSUPP),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {COUNT(steps), steps};

    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

TEST(a_cache_shrinks_and_grows_again_where_no_hole_can_be_punched)
{
    NEEDS(refuse_modes_from(1));

    struct larder *cache = cache_new(2 * MIB, NULL);
    for (unsigned round = 0; round < 2; round++) {
        OK(larder_resize(cache, 8 * MIB));
        assert_sound(cache);
        items_set(cache, 0, 40000, 100, 0);
        ck_assert_uint_eq(items_get(cache, 0, 40000), 40000);
        OK(larder_resize(cache, MIB));
        assert_sound(cache);
    }
}

TEST(a_file_system_that_reserves_nothing_is_refused_with_the_remedy)
{
    struct larder *cache;

    NEEDS(refuse_modes_from(0));
    EXPECT(LARDER_SYSTEM, larder_open("test", &(struct larder_options){.size = MIB}, &cache));
    SAYS("cannot reserve space");
    SAYS("put the cache on tmpfs");
}
