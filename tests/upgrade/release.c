#include "upgrade/release.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define LINKED(call) .call = larder_##call,
const struct release this_release = {RELEASE_CALLS(LINKED)};

const struct release *old_release(void)
{
    static struct release calls;
    const char *folder = getenv("OLD_RELEASE");
    char path[PATH_MAX];

    if (calls.open)
        return &calls;
    snprintf(path, sizeof path, "%s/build/lib/liblarder.so", folder ? folder : "");

    bool commit_of_0_1_0 = access(path, R_OK) == 0;
    NEEDS(commit_of_0_1_0);

    void *library = dlopen(path, RTLD_NOW);
    ck_assert_msg(library, "%s", dlerror());
#define LOADED(call) REQUIRE((calls.call = dlsym(library, "larder_" #call)));
    RELEASE_CALLS(LOADED)
    return &calls;
}

struct client client_open(const struct release *calls, const char *name,
                          const struct larder_options *options)
{
    static void *volatile handles[64]; /* So that one left open is no leak. */
    static unsigned count;
    struct client client = {calls, NULL};

    OK(calls->open(name, options, &client.cache));
    handles[count++ % COUNT(handles)] = client.cache;
    return client;
}

struct client old_cache(uint64_t size, const char *policy)
{
    return client_open(old_release(), "test",
                       &(struct larder_options){.size = size, .policy = policy});
}
