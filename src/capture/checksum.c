/* CRC-32. */
#include "capture/checksum.h"

#include "capture/bytes.h"

void gpulap_checksum_init(struct checksum_table *table) {
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t remainder = byte;
        for (int zeros = 0; zeros < 8; zeros++) {
            for (int bit = 0; bit < 8; bit++)
                remainder = remainder >> 1 ^ (remainder & 1) * 0xedb88320u;
            table->remainders[zeros][byte] = remainder;
        }
    }
}

static uint32_t word_remainder(const uint32_t (*rows)[256], uint32_t word) {
    return rows[3][word & 0xff] ^ rows[2][word >> 8 & 0xff] ^ rows[1][word >> 16 & 0xff] ^ rows[0][word >> 24];
}

uint32_t gpulap_checksum(const struct checksum_table *table, const uint8_t *bytes, size_t size) {
    uint32_t crc = UINT32_MAX;
    for (; size >= 8; bytes += 8, size -= 8)
        crc = word_remainder(table->remainders + 4, crc ^ gpulap_load_word32(bytes)) ^
              word_remainder(table->remainders, gpulap_load_word32(bytes + 4));
    for (; size; bytes++, size--)
        crc = crc >> 8 ^ table->remainders[0][(crc ^ *bytes) & 0xff];
    return ~crc;
}
