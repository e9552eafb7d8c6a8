/*
 * Reading a string of any length, with the caller's allocator. Include <larder.h>, not this file.
 *
 *     static void *allocate(void *arg, size_t size)
 *     {
 *         void **heap = arg;
 *
 *         free(*heap);
 *         return *heap = malloc(size);
 *     }
 *
 *     char stack[4096];
 *     void *heap = NULL;
 *     struct larder_buffer buffer = {stack, sizeof stack, allocate, &heap};
 *
 *     if (larder_read_into(cache, key, key_len, &buffer, NULL, &item) == LARDER_OK)
 *         fwrite(buffer.bytes, 1, item.length, stdout);
 *     free(heap);
 */
#ifndef LARDER_BUFFERS_H
#define LARDER_BUFFERS_H

/**
 * Returns at least size bytes for a value that does not fit its buffer, or NULL on failure. The
 * library never uses the previous memory again, so the allocator may free or reuse it.
 *
 * The thread holds nothing in the cache meanwhile. So the allocator may block, call larder (but
 * not close this handle), or leave by longjmp(), which abandons the read with no effect.
 */
typedef void *larder_allocate_fn(void *arg, size_t size);

/** Where a value goes. The caller owns the memory: the library frees none, whatever the status. */
struct larder_buffer {
    /** Tried first, and replaced by what allocate returns. May be NULL if size is 0. */
    void *bytes;
    size_t size;                  /**< The capacity of bytes, not the value's length. */
    larder_allocate_fn *allocate; /**< If NULL, a longer value gives LARDER_SHORT_BUFFER. */
    void *arg;                    /**< Passed to allocate. */
    uint64_t reserve[1];
};

/** The call that larder_read_into() acts as. The numbers are fixed. */
enum larder_read_mode {
    LARDER_AS_READ = 0,           /**< larder_read(). */
    LARDER_AS_PEEK = 1,           /**< larder_peek(), always with a buffer. */
    LARDER_AS_READ_UNCOUNTED = 2, /**< larder_read_uncounted(). */
    LARDER_AS_READ_TOKEN = 3,     /**< larder_read_token(). */
    LARDER_AS_TAKE = 4,           /**< larder_take(). */
    LARDER_AS_FETCH_STEP = 5,     /**< larder_fetch_step(). */
    LARDER_AS_NEAR_GET = 6,       /**< larder_near_get(). It sets only the item's length. */
    LARDER_AS_READ_STALE = 7,     /**< larder_read_stale(). */
};

/** A mode, and the further arguments of its call. Those of other modes are ignored. */
struct larder_read_options {
    enum larder_read_mode mode;
    uint32_t database;                        /**< For LARDER_AS_NEAR_GET. */
    struct larder_ticket *ticket;             /**< Required by LARDER_AS_NEAR_GET. */
    struct larder_fetch_state *fetch;         /**< Required by LARDER_AS_FETCH_STEP. */
    const struct larder_lease_options *lease; /**< For LARDER_AS_FETCH_STEP. May be NULL. */
    uint64_t stale_ms;                        /**< For LARDER_AS_READ_STALE. */
    uint64_t reserve[2];
};

/**
 * Reads a string as the mode's call does, but allocates a larger buffer where that call would give
 * LARDER_SHORT_BUFFER. It gives that call's other statuses, and counts at most one hit or miss.
 *
 * The first allocation is of exactly the value's length. The key is then read again, so the result
 * may be a shorter value or a miss. If the value has grown, the allocator is called again, for 1.5
 * times the new length, so that a writer that keeps appending cannot starve the reader.
 *
 * @param options  NULL means LARDER_AS_READ.
 * @param item     Receives the item's description. Required.
 *
 * @retval LARDER_OK         The value is the first item->length bytes at buffer->bytes.
 * @retval LARDER_NO_MEMORY  The allocator returned NULL, and the buffer is now empty. Nothing was
 *                           counted, and the key is unchanged.
 * @retval LARDER_INVALID    The mode is unknown, or lacks an argument that it requires.
 */
enum larder_status larder_read_into(struct larder *cache, const void *key, size_t key_len,
                                    struct larder_buffer *buffer,
                                    const struct larder_read_options *options,
                                    struct larder_item *item);

/**
 * As larder_put(), and reads the key's old value in the same step, as Redis's SET with GET does.
 * Counts no hit or miss. It gives larder_put()'s statuses, so LARDER_OK means that it stored.
 *
 * @param old    Receives the old value, also if the condition fails. It grows as for
 *               larder_read_into(), and may not overlap the new value.
 * @param item   Receives the old value's description, or all zeros. Required.
 * @param found  Receives whether `old` now holds an old value. Required.
 *
 * @retval LARDER_SHORT_BUFFER  The old value needs item->length bytes. The key is unchanged.
 * @retval LARDER_NO_MEMORY     The allocator returned NULL. The key is unchanged.
 * @retval LARDER_WRONG_TYPE    The key holds a collection, which stays.
 */
enum larder_status larder_swap(struct larder *cache, const void *key, size_t key_len,
                               const void *value, size_t value_len,
                               const struct larder_put_options *options, struct larder_buffer *old,
                               struct larder_item *item, bool *found);

#endif
