/* Short ways to fill and query a collection of any type. */
#ifndef COLLECTIONS_MEMBERS_H
#define COLLECTIONS_MEMBERS_H

#include "support/cache.h"

#define HOUR 3600000

/* TEST_EACH(name, TYPES) runs once for each TYPE. */
#define TYPES 4
#define TYPE ((enum larder_type)(LARDER_HASH + _i % TYPES))

/* One member from a string, as two arguments. */
#define ONE(text) &(struct larder_member){.bytes = (text), .length = strlen(text)}, 1

/* Member n is its number in ten digits, padded to a length. Its value and score match. */
#define MEMBER_LEN 10
uint64_t member_number(const struct larder_member *member);

/* Each of these is one call on members first to end - 1. A list adds them at the right. */
enum larder_status members_add(struct larder *cache, const char *key, enum larder_type type,
                               uint64_t first, uint64_t end, size_t length);

/* A list instead loses that many elements from the left. */
enum larder_status members_remove(struct larder *cache, const char *key, enum larder_type type,
                                  uint64_t first, uint64_t end, size_t length);

/* Adds members 0 to count - 1 in batches, and asserts that it works. */
void members_fill(struct larder *cache, const char *key, enum larder_type type, uint64_t count,
                  size_t length);

enum larder_status members_read(struct larder *cache, const char *key, enum larder_type type,
                                struct larder_members *members);
enum larder_status members_scan(struct larder *cache, const char *key, enum larder_type type,
                                uint64_t *cursor, uint64_t count, struct larder_members *members);

/* Asserts that the members are intact, and consecutive in some order. Returns the lowest number. */
uint64_t assert_consecutive(const struct larder_members *members, enum larder_type type);

/* The item as larder_peek() describes it, or zeros if the key is absent. */
struct larder_item item_of(struct larder *cache, const char *key);

#endif
