/* What makes a tag, for all that take one from a user: the library, the layer and the command. */
#ifndef GPULAP_MODEL_TAG_H
#define GPULAP_MODEL_TAG_H

#include <gpulap/event.h>
#include <gpulap/tags.h>

#define GPULAP_MAX_TAG_SETTING_BYTES 16384 /* of all the tags that the layer is given */

struct tag {
    char key[GPULAP_MAX_TAG_KEY_BYTES + 1];
    char value[GPULAP_MAX_NAME_BYTES + 1];
    bool is_cut; /* the value was longer */
};

/* Each returns null, or what was expected instead. The second reads "KEY=VALUE". */
const char *gpulap_tag_make(struct tag *tag, const char *key, const char *value);
const char *gpulap_tag_parse(struct tag *tag, const char *text);

/* The event points to the tag and to `site`, which this fills in. */
gpulap_event gpulap_tag_event(const struct tag *tag, uint64_t first_frame, int64_t time_ns, gpulap_site *site);

/* Under which a list of events keeps the latest tag that has this key. */
uint64_t gpulap_tag_hash(const char *key);

#endif
