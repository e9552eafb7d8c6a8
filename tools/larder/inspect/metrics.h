/* Printing caches' metrics, each under a label that outlasts a restart. */
#ifndef INSPECT_METRICS_H
#define INSPECT_METRICS_H

/* Of one cache or, with NULL, of every cache that can be read. */
void metrics_print(const char *name);

#endif
