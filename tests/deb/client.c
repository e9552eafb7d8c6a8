/* A user's program: stores a greeting in the cache "pages", and prints what it reads back. */
#include <err.h>
#include <larder.h>
#include <stdio.h>

int main(void)
{
    struct larder *cache;
    char value[16];
    size_t len;

    if (larder_open("pages", &(struct larder_options){.size = 4 << 20}, &cache) != LARDER_OK ||
        larder_set(cache, "c", 1, "from C", 6, 0) != LARDER_OK ||
        larder_get(cache, "c", 1, value, sizeof value, &len) != LARDER_OK)
        errx(1, "%s", larder_last_error());
    printf("%.*s\n", (int)len, value);
    larder_close(cache);
    return 0;
}
