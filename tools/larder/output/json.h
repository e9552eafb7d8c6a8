/* What the tool adds to Jansson. */
#ifndef OUTPUT_JSON_H
#define OUTPUT_JSON_H

#include <jansson.h>
#include <stdint.h>

/* Sets a member, taking over the value. */
void json_put(json_t *object, const char *name, json_t *value);

/*
 * Sets a member to bytes, losing none. UTF-8 is the string itself. Anything else is given in its
 * escaped form, and exactly in a second member, NAME_hex.
 */
void json_put_bytes(json_t *object, const char *name, const void *bytes, size_t length);

json_t *json_count(uint64_t count);

/* A real, or null for NaN. */
json_t *json_measure(double measure);

/* Prints a value as one line of printable ASCII, and frees it. */
void json_print(json_t *value);

#endif
