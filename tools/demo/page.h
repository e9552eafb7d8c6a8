/* The demo's site: pages of large primes, which take real work to find. */
#ifndef DEMO_PAGE_H
#define DEMO_PAGE_H

#include <stdbool.h>
#include <stddef.h>

enum { PAGE_BYTES_MAX = 8192 };

/* Reads a path such as "/primes/7". Tells whether there is such a page. */
bool page_number(const char *path, unsigned *number);

/* Writes a page's HTML, and gives its length. */
size_t page_render(unsigned number, char html[PAGE_BYTES_MAX]);

#endif
