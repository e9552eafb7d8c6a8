#include "nginx.h"

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "harness/process.h"
#include "harness/sandbox.h"
#include "harness/util.h"

/* A real master and workers, as the master frees the lock of a worker that dies. */
pid_t nginx_start(const struct nginx *nginx)
{
    char *path = scratch_path("conf");
    FILE *config = fopen(path, "we");
    if (!config)
        err(FAILED, "%s", path);
    fprintf(config,
            "load_module /usr/lib/nginx/modules/ndk_http_module.so;\n"
            "load_module /usr/lib/nginx/modules/ngx_http_lua_module.so;\n"
            "daemon off; error_log stderr emerg; pid '%s.pid';\n"
            "worker_processes %u; worker_cpu_affinity auto;\n"
            "events {}\n"
            "http {\n"
            "    access_log off;\n"
            "    lua_package_path '" LUA_FOLDER "/?.lua;;';\n"
            "    lua_shared_dict bench %" PRIu64 ";\n"
            "    init_by_lua_block { work = assert(loadfile([[" HOSTS_FOLDER "/%s]])) %s }\n"
            "    init_worker_by_lua_block { work(%s) }\n"
            "}\n",
            path, nginx->workers, nginx->size, nginx->script, nginx->setup, nginx->arguments);
    if (fclose(config) != 0)
        err(FAILED, "%s", path);

    pid_t master =
        program_start((const char *[]){"/usr/sbin/nginx", "-c", path, NULL}, STDERR_FILENO);
    free(path);
    return master;
}
