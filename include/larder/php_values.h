/*
 * How the PHP extension stores values other than strings and integers, for programs that show them.
 * <larder.h> does not include this file. A named cache outlives the extension that wrote it, so
 * the numbers are fixed.
 */
#ifndef LARDER_PHP_VALUES_H
#define LARDER_PHP_VALUES_H

#include <larder.h>

/** An item's flags. */
enum {
    LARDER_PHP_NULL = LARDER_FLAGS_PHP,
    LARDER_PHP_FALSE,
    LARDER_PHP_TRUE,
    LARDER_PHP_DOUBLE,     /**< Its 8 bytes. */
    LARDER_PHP_PACKED,     /**< An array of plain data: see below. */
    LARDER_PHP_SERIALIZED, /**< A serializer's name, such as "php", a NUL, and its output. */
};

/**
 * The tags of a packed array.
 *
 *   value  = NULL | FALSE | TRUE | LONG number | DOUBLE 8 bytes | STRING string
 *          | LIST count value... | MAP count (key value)...
 *   key    = LONG number | STRING slot string | AGAIN slot
 *   string = length bytes
 *
 * Tags and slots are one byte. Counts and lengths are LEB128, and numbers zigzag LEB128. AGAIN
 * stands for the key that was last given with its slot.
 */
enum {
    LARDER_PACKED_NULL,
    LARDER_PACKED_FALSE,
    LARDER_PACKED_TRUE,
    LARDER_PACKED_LONG,
    LARDER_PACKED_DOUBLE,
    LARDER_PACKED_STRING,
    LARDER_PACKED_LIST,
    LARDER_PACKED_MAP,
    LARDER_PACKED_AGAIN,
};

#define LARDER_PACKED_SLOTS 64
#define LARDER_PACKED_DEPTH_MAX 64 /**< Deeper arrays go to the serializer. */

#endif
