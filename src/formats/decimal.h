/* Text for the text formats, faster than printf and whatever the locale. Each `put` returns the end of its text. */
#ifndef GPULAP_FORMATS_DECIMAL_H
#define GPULAP_FORMATS_DECIMAL_H

#include "capture/bytes.h"

#define GPULAP_PUT_LITERAL(at, text) gpulap_put_bytes(at, "" text, sizeof(text) - 1)

/* The last `count` digits, with zeros in front if need be. */
static GPULAP_INLINE uint8_t *gpulap_put_digits(uint8_t *at, uint64_t value, size_t count) {
    static const char pairs[] = "00010203040506070809101112131415161718192021222324252627282930313233343536373839"
                                "40414243444546474849505152535455565758596061626364656667686970717273747576777879"
                                "8081828384858687888990919293949596979899";
    size_t left = count;
    for (; left >= 2; left -= 2, value /= 100)
        memcpy(at + left - 2, pairs + value % 100 * 2, 2);
    if (left)
        *at = (uint8_t)('0' + value % 10);
    return at + count;
}

static inline uint8_t *gpulap_put_unsigned(uint8_t *at, uint64_t value) {
    size_t count = 1;
    for (uint64_t power = 10; count < 20 && value >= power; power *= 10)
        count++;
    return gpulap_put_digits(at, value, count);
}

static inline uint8_t *gpulap_put_integer(uint8_t *at, int64_t value) {
    if (value < 0)
        *at++ = '-';
    return gpulap_put_unsigned(at, value < 0 ? 0 - (uint64_t)value : (uint64_t)value);
}

#endif
