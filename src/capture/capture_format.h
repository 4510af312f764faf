/* The constants of the .gpulap format, which docs/capture-format.md specifies. */
#ifndef GPULAP_CAPTURE_CAPTURE_FORMAT_H
#define GPULAP_CAPTURE_CAPTURE_FORMAT_H

#include <gpulap/sink.h>

#define CAPTURE_MAGIC "\x89gpulap\n"
#define CAPTURE_MAGIC_BYTES 8
#define CAPTURE_VERSION 2
#define CAPTURE_HEADER_BYTES 12
#define CAPTURE_CHUNK_HEADER_BYTES 12

#define CAPTURE_MAX_CHUNK_BYTES 0x7fffffff
#define CAPTURE_MAX_TABLE_ENTRIES 8000000
#define CAPTURE_MAX_EVENTS 4096 /* in one record */
#define CAPTURE_MAX_TIME_NS (INT64_C(1) << 61)

/* Captures hold these numbers, so the public enumerations may only grow at their ends. */
_Static_assert(GPULAP_STATUS_TIMED == 0 && GPULAP_STATUS_NOT_EXECUTED == 1 && GPULAP_STATUS_NO_CAPACITY == 2 &&
                   GPULAP_STATUS_UNSUPPORTED == 3 && GPULAP_STATUS_IMPLAUSIBLE == 4 && GPULAP_STATUS_LEFT_OPEN == 5 &&
                   GPULAP_STATUS_SAT_OUT == 6 && GPULAP_STATUS_FILTERED == 7 && GPULAP_STATUS_NESTED == 8,
               "a status has moved");
_Static_assert(GPULAP_COST_UNKNOWN == 0 && GPULAP_COST_ADJACENT_STAMPS == 1 && GPULAP_COST_COMPARED_FRAMES == 2,
               "a cost basis has moved");
_Static_assert(GPULAP_EVENT_BEGIN == 0 && GPULAP_EVENT_END == 1 && GPULAP_EVENT_INSTANT == 2 &&
                   GPULAP_EVENT_COUNTER == 3 && GPULAP_EVENT_THREAD_NAME == 4 && GPULAP_EVENT_FRAME_MARK == 5 &&
                   GPULAP_EVENT_FRAMES_LOST == 6 && GPULAP_EVENT_EVENTS_LOST == 7 && GPULAP_EVENT_MEMORY == 8 &&
                   GPULAP_EVENT_DIAGNOSTIC == 9 && GPULAP_EVENT_THREAD_EXIT == 10 && GPULAP_EVENT_PIPELINE == 11 &&
                   GPULAP_EVENT_HANG == 12 && GPULAP_EVENT_TAG == 13,
               "a kind of event has moved");
_Static_assert(GPULAP_UNIT_NONE == 0 && GPULAP_UNIT_BYTES == 1 && GPULAP_UNIT_NANOSECONDS == 2 &&
                   GPULAP_UNIT_PERCENT == 3,
               "a unit has moved");
_Static_assert(GPULAP_MEMORY_ALLOCATE == 0 && GPULAP_MEMORY_FREE == 1 && GPULAP_MEMORY_BIND == 2 &&
                   GPULAP_MEMORY_UNBIND == 3 && GPULAP_MEMORY_NAME == 4 && GPULAP_MEMORY_MOVE == 5 &&
                   GPULAP_MEMORY_FAILURE == 6,
               "a memory action has moved");
_Static_assert(GPULAP_ORIGIN_DEVICE == 0 && GPULAP_ORIGIN_IMPORTED == 1 && GPULAP_ORIGIN_DRIVER == 2 &&
                   GPULAP_ORIGIN_HOST == 3,
               "an origin has moved");
_Static_assert(GPULAP_STATE_IN_USE == 0 && GPULAP_STATE_BACKING_HEAP == 1 && GPULAP_STATE_CACHED == 2,
               "a memory state has moved");
_Static_assert(GPULAP_SIGNALLER_UNKNOWN == 0 && GPULAP_SIGNALLER_QUEUE == 1 && GPULAP_SIGNALLER_HOST == 2 &&
                   GPULAP_SIGNALLER_DISPLAY == 3,
               "a signaller has moved");
_Static_assert(GPULAP_SITE_PINNED == 1 && GPULAP_MAX_SCOPES >= 1000000 && GPULAP_MAX_DEPTH >= 256 &&
                   GPULAP_MAX_QUEUES >= 32 && GPULAP_CHANCE_SCALE == 65536,
               "a flag or a unit has moved, or a limit has shrunk");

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
    FIELD_IS_SIDE_WORK,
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
    FIELD_LEDGER,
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
    SCOPE_HAS_DETAIL = 0x40,
    SCOPE_HAS_CHANCE = 0x80 /* since version 2 */
};

enum detail_head {
    DETAIL_HAS_VALUE = 0x01,
    DETAIL_HAS_COUNTS = 0x02,
    DETAIL_HAS_COMMANDS = 0x04 /* since version 2 */
};

/* The first byte of a submission's work. It is 0 for one without a number. */
enum work_head {
    WORK_IS_NUMBERED = 0x01,
    WORK_HAS_QUEUE = 0x02,
    WORK_HAS_SKIP = 0x04,
    WORK_HAS_BEGIN = 0x08,
    WORK_HAS_END = 0x10,
    WORK_HAS_SEMAPHORES = 0x20
};

enum semaphore_head {
    SEMAPHORE_SIGNALLER = 0x0f,
    SEMAPHORE_IS_SIGNAL = 0x10,
    SEMAPHORE_HAS_VALUE = 0x20
};

#define CAPTURE_SEMAPHORE_VALUES 16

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
    int64_t semaphore_values[CAPTURE_SEMAPHORE_VALUES]; /* by the number of a name's text, modulo their count */
    uint32_t submission_numbers[GPULAP_MAX_QUEUES];
    int64_t event_time_ns;
    uint32_t event_thread_id;
    uint32_t scope_thread_id;
    uint16_t scope_chance; /* of the last timed scope */
    uint8_t scope_queue;
};

#endif
