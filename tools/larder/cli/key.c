#include "cli/key.h"

#define LIBBSD_NETBSD_VIS /* The header warns unless one of its two dialects is chosen. */
#include <bsd/vis.h>
#include <ctype.h>
#include <string.h>

#include "cli/buffer.h"
#include "inspect/caches.h"

static size_t decode(const struct args *args, char *text)
{
    if (!args_text(args, "escaped"))
        return strlen(text);
    int length = strunvis(text, text);
    if (length < 0)
        fail("the key has a bad escape; write a byte in hex as scan does, and double a backslash");
    return (size_t)length;
}

struct key key_operand(const struct args *args, int position)
{
    static struct buffer prefixed;
    struct label prefix = key_prefix(args);
    size_t start = strlen(prefix.text), length = decode(args, args->operands[position]);

    buffer_reserve(&prefixed, start + length);
    memcpy(mempcpy(prefixed.bytes, prefix.text, start), args->operands[position], length);
    return (struct key){prefixed.bytes, start + length};
}

struct label key_prefix(const struct args *args)
{
    const char *user = args_text(args, "user");

    return user ? label("%u:", parse_user(user)) : (struct label){""};
}

bool key_strip(struct key *key, const char *prefix)
{
    size_t length = strlen(prefix);

    if (key->length < length || memcmp(key->bytes, prefix, length) != 0)
        return false;
    *key = (struct key){key->bytes + length, key->length - length};
    return true;
}

bool key_strip_user(struct key *key, uid_t *user)
{
    *user = 0;
    for (size_t i = 0; i < key->length && isdigit((unsigned char)key->bytes[i]); i++)
        *user = *user * 10 + (uid_t)(key->bytes[i] - '0');
    return key_strip(key, label("%u:", *user).text);
}

bool key_lacks_user(const struct args *args)
{
    return cache_process(args->operands[0]) && !args_text(args, "user");
}

void key_suggest_user(uid_t user)
{
    notice("PHP begins each key with its user's id, such as '%u:'; add --user %s to use the "
           "script's own keys",
           user, user_label(user).text);
}

void key_explain_miss(const struct args *args, struct larder *cache, struct key missed)
{
    char bytes[LARDER_KEY_MAX];
    uint64_t cursor = 0;
    size_t length;
    uid_t user;

    if (!key_lacks_user(args))
        return;
    while (found(larder_scan(cache, &cursor, bytes, &length, NULL))) {
        struct key key = {bytes, length};

        if (key_strip_user(&key, &user) && key.length == missed.length &&
            memcmp(key.bytes, missed.bytes, key.length) == 0) {
            key_suggest_user(user);
            return;
        }
    }
}
