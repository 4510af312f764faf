/* The hash functions. */
#ifndef GPULAP_BASE_HASH_H
#define GPULAP_BASE_HASH_H

#include <stdint.h>
#include <string.h>

/* Spreads the bits of a key, such as an aligned pointer, over the whole word. */
static inline uint64_t gpulap_hash_number(uint64_t key) {
    key = (key ^ (key >> 32)) * 0x9e3779b97f4a7c15u;
    return key ^ (key >> 29);
}

/* Hashes bytes into a key, which is never 0. Different texts can share one, so compare them where that matters. */
static inline uint64_t gpulap_hash_bytes(uint64_t seed, const void *bytes, size_t size) {
    const unsigned char *at = bytes;
    uint64_t hash = gpulap_hash_number(seed + size), word = 0;
    for (; size >= sizeof word; at += sizeof word, size -= sizeof word) {
        memcpy(&word, at, sizeof word);
        hash = gpulap_hash_number(hash ^ word);
    }
    for (word = 0; size; size--)
        word = word << 8 | at[size - 1];
    return gpulap_hash_number(hash ^ word) | (uint64_t)1 << 63;
}

#endif
