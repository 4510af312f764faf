/* CRC-32, as zlib and PNG have it. */
#ifndef GPULAP_CAPTURE_CHECKSUM_H
#define GPULAP_CAPTURE_CHECKSUM_H

#include <stddef.h>
#include <stdint.h>

/* [n][byte] is the remainder of that byte followed by n zeros, so that eight bytes take one step. */
struct checksum_table {
    uint32_t remainders[8][256];
};

void gpulap_checksum_init(struct checksum_table *table);
uint32_t gpulap_checksum(const struct checksum_table *table, const uint8_t *bytes, size_t size);

#endif
