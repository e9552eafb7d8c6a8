/* Debian's nginx, whose workers each run a script from hosts/ in place of serving requests. */
#ifndef BENCH_NGINX_H
#define BENCH_NGINX_H

#include <stdint.h>
#include <sys/types.h>

struct nginx {
    unsigned workers;
    uint64_t size; /* Of the lua_shared_dict "bench". */
    const char *script;
    const char *setup;     /* Lua for the master to run, which may require resty.larder. */
    const char *arguments; /* The script's, as Lua. */
};

/* Gives the master's process id. */
pid_t nginx_start(const struct nginx *nginx);

#endif
