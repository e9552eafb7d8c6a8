/*
 * A Lua state for scripts. It has no files, no way to load code, and no global that a script can
 * change. It limits a script's steps, time and memory.
 */
#ifndef VERBS_SANDBOX_H
#define VERBS_SANDBOX_H

#include <lauxlib.h>
#include <stdbool.h>
#include <stddef.h>

#define SANDBOX_TOO_BIG "the script needs over 64M of memory; work on less at a time"

/* For the thread that made it. */
struct sandbox;

/*
 * Calls run() in protected mode and under the limits, with `arg` as a light userdata. Gives false
 * after any error, with its text. It makes *sandbox when that is NULL, with `library` as the global
 * `redis`, and may free it.
 */
bool sandbox_enter(struct sandbox **sandbox, lua_CFunction library, lua_CFunction run, void *arg,
                   char *error, size_t error_size);

/* NULL is ignored. */
void sandbox_free(struct sandbox *sandbox);

/* The rest are for run(), and raise Lua's errors. */

/* Pushes a script as a function. */
void sandbox_compile(lua_State *lua, const char *source, size_t length);

/* Pops a value, and makes it a global. */
void sandbox_set_global(lua_State *lua, const char *name);

/* For long work under a shield. */
void sandbox_check_time(lua_State *lua);

/* Brackets the work of a library function that must not be cut short when the time is up. */
void sandbox_shield(lua_State *lua, bool shielded);

#endif
