/* Small helpers that many tests need and C lacks. */
#ifndef TESTS_SUPPORT_BASICS_H
#define TESTS_SUPPORT_BASICS_H

#include <stdint.h>

#define COUNT_OF(array) ((uint32_t)(sizeof(array) / sizeof((array)[0]))) /* as in the examples */
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b))) /* for qsort */

/* The size of a table that is indexed by gpulap_result. */
#define MAX_RESULT_CODES 64

/* Also serves as seeded noise, when it is given a counter. */
static inline uint64_t hash_number(uint64_t number) {
    number = (number ^ (number >> 32)) * 0x9e3779b97f4a7c15u;
    return number ^ (number >> 29);
}

static inline uint64_t hash_text(uint64_t seed, const char *text) {
    uint64_t hash = hash_number(seed + 1);
    for (; *text; text++)
        hash = hash_number(hash ^ (unsigned char)*text);
    return hash;
}

#endif
