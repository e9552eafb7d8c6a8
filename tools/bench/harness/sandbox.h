/* Runs a section so that it leaves nothing behind, however it ends. */
#ifndef BENCH_SANDBOX_H
#define BENCH_SANDBOX_H

#include <stdbool.h>

/*
 * Runs body in a child, then ends whatever it started and removes its scratch files. Tells
 * whether it succeeded. An interrupt ends the caller too, once that is done.
 */
bool sandbox_run(void (*body)(void));

/* A new path in the running section's private folder, which is in larder_folder(). The caller
 * frees. */
char *scratch_path(const char *suffix);

/* The same on a disk: in TMPDIR, or else in /var/tmp. */
char *scratch_path_on_disk(const char *suffix);

#endif
