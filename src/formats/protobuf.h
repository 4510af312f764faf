/* The little of the protobuf wire format that Perfetto's traces need. Each call returns where it stopped. */
#ifndef GPULAP_FORMATS_PROTOBUF_H
#define GPULAP_FORMATS_PROTOBUF_H

#include "capture/bytes.h"

enum wire_type {
    WIRE_VARINT = 0,
    WIRE_FIXED64 = 1,
    WIRE_SIZED = 2
};

static GPULAP_INLINE uint8_t *gpulap_proto_tag(uint8_t *at, unsigned field, enum wire_type type) {
    return gpulap_put_varint(at, field << 3 | type);
}

static GPULAP_INLINE uint8_t *gpulap_proto_number(uint8_t *at, unsigned field, uint64_t value) {
    return gpulap_put_varint(gpulap_proto_tag(at, field, WIRE_VARINT), value);
}

static inline uint8_t *gpulap_proto_fixed(uint8_t *at, unsigned field, uint64_t value) {
    return gpulap_put_word(gpulap_proto_tag(at, field, WIRE_FIXED64), value, sizeof value);
}

static inline uint8_t *gpulap_proto_text(uint8_t *at, unsigned field, const char *text) {
    const size_t length = strlen(text);
    return gpulap_put_bytes(gpulap_put_varint(gpulap_proto_tag(at, field, WIRE_SIZED), length), text, length);
}

/* Returns where the message's fields start, having left one byte for its length. */
static GPULAP_INLINE uint8_t *gpulap_proto_open(uint8_t *at, unsigned field) {
    return gpulap_proto_tag(at, field, WIRE_SIZED) + 1;
}

/* Fills in the length. The rare long message moves up to make room for it. */
static GPULAP_INLINE uint8_t *gpulap_proto_close(uint8_t *start, uint8_t *end) {
    const size_t size = (size_t)(end - start);
    if (GPULAP_UNLIKELY(size >= 0x80)) {
        uint8_t length[GPULAP_MAX_VARINT_BYTES];
        const size_t extra = (size_t)(gpulap_put_varint(length, size) - length) - 1;
        memmove(start + extra, start, size);
        end += extra;
    }
    gpulap_put_varint(start - 1, size);
    return end;
}

#endif
