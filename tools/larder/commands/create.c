#include "cli/open.h"

static enum exit_status run(const struct args *args)
{
    const char *name = args->operands[0];
    struct larder_options options = creation_options(args, (struct larder_options){0});
    struct larder *cache;

    options.creation = args_text(args, "replace") ? LARDER_CREATE_REPLACE : LARDER_CREATE_NEW;
    enum larder_status status = larder_open(name, &options, &cache);
    if (status == LARDER_EXISTS)
        fail("the cache '%s' exists already; 'larder config' changes it, and --replace puts an "
             "empty one in its place",
             name);
    must(status);
    larder_close(cache);
    return EXIT_DONE;
}

const struct command create_command = {
    .name = "create",
    .operands = "NAME",
    .least = 1,
    .most = 1,
    .summary = "Make a cache.",
    .details = "All its memory is reserved at once. The default size is 32M, and the default\n"
               "policy is adaptive. Every unit of size is a power of 1,024.",
    .flags = {CREATION_FLAGS,
              {"replace", NULL, "Replace any cache of that name. Its workers move over."}},
    .examples = {"larder create pages --size 32M",
                 "larder create sessions --size 8M --policy volatile-lru --mode 0660",
                 "larder create pages --size 16M --replace"},
    .run = run,
};
