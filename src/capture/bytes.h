/* Numbers as bytes: varints, which the capture and Perfetto share, and little-endian words.
 * Each `put` writes at a place that has room, and returns the place after. */
#ifndef GPULAP_CAPTURE_BYTES_H
#define GPULAP_CAPTURE_BYTES_H

#include "base/array.h"

#include <string.h>

#define GPULAP_MAX_VARINT_BYTES 10

typedef GPULAP_ARRAY(uint8_t) byte_array;

/* Where `size` more bytes may be written, or null. */
static inline uint8_t *gpulap_bytes_room(struct host *host, byte_array *bytes, size_t size) {
    return gpulap_array_reserve(host, bytes, bytes->count + size) ? bytes->items + bytes->count : NULL;
}

/* Keeps what was written in that room, up to `end`. */
static inline void gpulap_bytes_keep(byte_array *bytes, const uint8_t *end) {
    bytes->count = (size_t)(end - bytes->items);
}

static inline uint8_t *gpulap_put_bytes(uint8_t *at, const void *bytes, size_t size) {
    memcpy(at, bytes, size);
    return at + size;
}

static inline uint8_t *gpulap_put_word(uint8_t *at, uint64_t value, size_t size) {
    for (size_t i = 0; i < size; i++)
        *at++ = (uint8_t)(value >> 8 * i);
    return at;
}

static inline uint8_t *gpulap_put_varint(uint8_t *at, uint64_t value) {
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    return at;
}

/* Zigzag form: a small negative number is short too. */
static inline uint8_t *gpulap_put_signed(uint8_t *at, int64_t value) {
    return gpulap_put_varint(at, (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0));
}

static inline uint32_t gpulap_load_word32(const uint8_t *at) {
    return at[0] | (uint32_t)at[1] << 8 | (uint32_t)at[2] << 16 | (uint32_t)at[3] << 24;
}

static inline uint64_t gpulap_double_bits(double number) {
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

/* Whether a number is an integer that a double holds exactly. */
static inline bool gpulap_is_whole(double number) {
    return number >= -0x1p53 && number <= 0x1p53 &&
           gpulap_double_bits((double)(int64_t)number) == gpulap_double_bits(number);
}

/* Arithmetic that wraps, so that any two values have a difference. */
static inline int64_t gpulap_wrapping_add(int64_t a, int64_t b) {
    return (int64_t)((uint64_t)a + (uint64_t)b);
}

static inline int64_t gpulap_wrapping_subtract(int64_t a, int64_t b) {
    return (int64_t)((uint64_t)a - (uint64_t)b);
}

/* Bytes being read. Reading past the end gives zeros and sets `failed`, so one check can follow many reads. */
struct byte_reader {
    const uint8_t *at;
    const uint8_t *end;
    bool failed;
};

static GPULAP_INLINE uint8_t gpulap_get_byte(struct byte_reader *reader) {
    if (GPULAP_LIKELY(reader->at != reader->end))
        return *reader->at++;
    reader->failed = true;
    return 0;
}

static GPULAP_INLINE uint64_t gpulap_get_varint(struct byte_reader *reader) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        const uint8_t byte = gpulap_get_byte(reader);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    reader->failed = true;
    return 0;
}

static GPULAP_INLINE int64_t gpulap_get_signed(struct byte_reader *reader) {
    const uint64_t zigzag = gpulap_get_varint(reader);
    return (int64_t)(zigzag >> 1 ^ (0 - (zigzag & 1)));
}

/* A varint that must be less than `limit`. If it is not, the reader fails and this gives 0. */
static GPULAP_INLINE uint32_t gpulap_get_below(struct byte_reader *reader, uint64_t limit) {
    const uint64_t value = gpulap_get_varint(reader);
    if (GPULAP_LIKELY(value < limit))
        return (uint32_t)value;
    reader->failed = true;
    return 0;
}

/* A length, and that many bytes. */
static inline struct byte_reader gpulap_get_span(struct byte_reader *reader) {
    const uint64_t size = gpulap_get_varint(reader);
    const uint8_t *start = reader->at;
    if (size <= (uint64_t)(reader->end - start))
        reader->at += size;
    else
        reader->failed = true;
    return (struct byte_reader){start, reader->at, reader->failed};
}

#endif
