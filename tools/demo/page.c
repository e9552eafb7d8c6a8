#include "page.h"

#include <stdio.h>

enum { FIRST = 10000000, SPAN = 4000, PAGE_PRIMES = 200 };

bool page_number(const char *path, unsigned *number)
{
    int end = 0;
    sscanf(path, "/primes/%*[0-9]%n", &end);
    return end > 0 && sscanf(path, "/primes/%5u%n", number, &end) == 1 && path[end] == '\0';
}

static bool is_prime(unsigned odd)
{
    for (unsigned divisor = 3; divisor * divisor <= odd; divisor += 2)
        if (odd % divisor == 0)
            return false;
    return true;
}

size_t page_render(unsigned number, char html[PAGE_BYTES_MAX])
{
    unsigned from = FIRST + number * SPAN;
    char *end = html;
    end += sprintf(end, "<!doctype html>\n<title>Primes from %u</title>\n<ol>\n", from);
    for (unsigned odd = from + 1, found = 0; found < PAGE_PRIMES; odd += 2) {
        if (is_prime(odd)) {
            end += sprintf(end, "  <li>%u</li>\n", odd);
            found++;
        }
    }
    end += sprintf(end, "</ol>\n");
    return end - html;
}
