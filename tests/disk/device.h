/*
 * A program that links device.c has its reads and writes of a tier's values pass through here. All
 * its processes share the settings and the counts.
 */
#ifndef DISK_DEVICE_H
#define DISK_DEVICE_H

#include <stdbool.h>
#include <stdint.h>

struct direction {
    int error;       /* If not 0, transfers fail with it. A write does its first half. */
    unsigned one_in; /* If not 0, only about one transfer in this many does. */
    bool hangs;      /* Transfers wait until this is cleared. */
    uint64_t begun, waiting;
};

struct device {
    struct direction reads, writes;
    unsigned garbles_one_in; /* If not 0, about one write in this many stores a wrong byte. */
};

/* NULL until device_begin(). */
extern volatile struct device *device;

/* How many writes this process has begun. */
extern uint64_t device_own_writes;

/* Starts with a healthy disk. Call it before any fork. */
void device_begin(void);

#endif
