/* Tags say what frames are of: the build, the level, a setting. `gpulap report` and `gpulap diff` pick and group frames
 * by them. Needs no Vulkan. */
#ifndef GPULAP_TAGS_H
#define GPULAP_TAGS_H

#include <gpulap/base.h>

#define GPULAP_MAX_TAGS 256          /* different keys in the life of a profiler */
#define GPULAP_MAX_TAG_KEY_BYTES 128 /* a value is cut at GPULAP_MAX_NAME_BYTES */

/* Gives `key` this value in the frame under way, all of it, and in later frames until it is set again. That frame is
 * the one that began last; if it has ended, it is the next. A null or empty value removes the tag.
 *
 * Both texts are copied, without the white space at their ends. A key is not empty, and holds no '=' and no control
 * character. Setting the value that a key has records nothing. Threads: any; it waits while a sink runs. */
GPULAP_API gpulap_result gpulap_set_tag(gpulap_profiler *profiler, const char *key, const char *value);

#ifdef GPULAP_DISABLE
#define gpulap_set_tag(...) GPULAP_OFF_RESULT(gpulap_set_tag(__VA_ARGS__))
#endif

#endif
