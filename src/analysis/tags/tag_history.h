/* Which tags each recent frame of a capture has. Frames may be asked about late and in any order. */
#ifndef GPULAP_ANALYSIS_TAG_HISTORY_H
#define GPULAP_ANALYSIS_TAG_HISTORY_H

#include "analysis/common/allocate.h"
#include "model/tag.h"

#include <gpulap/frame.h>

/* Every frame has these keys, unless the program sets them itself. */
#define DEVICE_KEY "device"
#define DRIVER_KEY "driver"
#define CAPTURE_KEY "capture"

struct tag_value {
    gpulap_frame_id first_frame;
    char *text;       /* "" while the tag is removed */
    uint64_t hash;    /* of the key and the text */
    bool is_built_in; /* it comes from the capture's info, and not from an event */
};

struct tag_key {
    char *name;
    GPULAP_ARRAY(struct tag_value) values; /* the latest, by their first frames */
};

/* Set `host`, and leave the rest zero. */
struct tag_history {
    struct host *host;
    GPULAP_ARRAY(struct tag_key) keys;
};

void add_built_in_tags(struct tag_history *history, const char *path, const char *device, const char *driver);

/* Takes all events, before anything that asks about their frames. */
void add_tag_events(struct tag_history *history, const gpulap_event *events, size_t count);

void free_tag_history(struct tag_history *history);

/* Null if the frame does not have the tag. */
const struct tag_value *value_in_frame(const struct tag_key *key, gpulap_frame_id id);

/* The value's text, or "". */
const char *tag_of_frame(const struct tag_history *history, const char *key, gpulap_frame_id id);

/* A frame meets these if it has one of the values that are listed for each key. "" stands for a tag that it lacks. */
typedef GPULAP_ARRAY(struct tag) tag_conditions;

bool meets_conditions(const struct tag_history *history, const tag_conditions *conditions, gpulap_frame_id id);

/* Whether no frame can meet both. */
bool contradicts_conditions(const tag_conditions *conditions, const tag_conditions *other);

/* Makes `conditions` ask for `more` too, which does not contradict them. */
void narrow_conditions(struct host *host, tag_conditions *conditions, const tag_conditions *more);

/* Such as "level=docks or level=roof, fog=on", for gpulap_free. */
char *conditions_text(struct host *host, const tag_conditions *conditions);

#endif
