/* The constants of the .gpulap format, which docs/capture-format.md specifies. */
#ifndef GPULAP_SINKS_CAPTURE_FORMAT_H
#define GPULAP_SINKS_CAPTURE_FORMAT_H

#include <gpulap/sink.h>

#define CAPTURE_MAGIC "\x89gpulap\n"
#define CAPTURE_MAGIC_BYTES 8
#define CAPTURE_VERSION 1
#define CAPTURE_HEADER_BYTES 12
#define CAPTURE_CHUNK_HEADER_BYTES 12

#define CAPTURE_MAX_CHUNK_BYTES 0x7fffffff
#define CAPTURE_MAX_TABLE_ENTRIES 8000000
#define CAPTURE_MAX_EVENTS 4096 /* in one record */
#define CAPTURE_MAX_TIME_NS (INT64_C(1) << 61)

enum capture_record {
    RECORD_INFO = 1,
    RECORD_RESET,
    RECORD_TEXT,
    RECORD_LABEL,
    RECORD_FRAME,
    RECORD_EVENTS,
    RECORD_END
};

/* Those that change most come first, which keeps the mask of changes short. */
enum frame_field {
    FIELD_ID,
    FIELD_CPU_BEGIN,
    FIELD_CPU_DURATION,
    FIELD_LATENCY, /* begin_ns less cpu_begin_ns */
    FIELD_DURATION,
    FIELD_ALIGNMENT_ERROR,
    FIELD_ADDED,
    FIELD_STAMP_COUNT,
    FIELD_SCOPE_COUNT,
    FIELD_SUBMISSION_COUNT,
    FIELD_QUEUE_COUNT,
    FIELD_DROPPED_SCOPES,
    FIELD_CALIBRATED,
    FIELD_ADDED_BASIS,
    FIELD_PROCESS_ID,
    FRAME_FIELD_COUNT
};

enum memory_field {
    FIELD_ACTION,
    FIELD_ALLOCATION,
    FIELD_OBJECT,
    FIELD_OFFSET,
    FIELD_SIZE,
    FIELD_OBJECT_TYPE,
    FIELD_MEMORY_TYPE,
    FIELD_HEAP,
    FIELD_ORIGIN,
    FIELD_STATE,
    MEMORY_FIELD_COUNT
};

/* The first byte of a scope says which of its parts follow. */
enum scope_head {
    SCOPE_STEP = 0x03, /* 0 to 2: the previous scope's depth, plus 1, less this */
    SCOPE_HAS_DEPTH = 0x03,
    SCOPE_HAS_LABEL = 0x04,
    SCOPE_HAS_PLACE = 0x08,
    SCOPE_HAS_STATUS = 0x10,
    SCOPE_HAS_GAP = 0x20,
    SCOPE_HAS_DETAIL = 0x40
};

enum detail_head {
    DETAIL_HAS_VALUE = 0x01,
    DETAIL_HAS_COUNTS = 0x02
};

enum event_head {
    EVENT_HEAD_KIND = 0x0f,
    EVENT_HAS_THREAD = 0x10,
    EVENT_HAS_UNIT = 0x20,
    EVENT_HAS_VALUE = 0x40,
    EVENT_HAS_DOUBLE = 0x80
};

/* What records are written relative to. RECORD_RESET makes it zero. */
struct capture_history {
    int64_t frame[FRAME_FIELD_COUNT];
    int64_t memory[MEMORY_FIELD_COUNT];
    int64_t event_time_ns;
    uint32_t event_thread_id;
    uint32_t scope_thread_id;
    uint8_t scope_queue;
};

#endif
