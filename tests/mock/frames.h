/* The fixture's sink. */
#ifndef TESTS_MOCK_FRAMES_H
#define TESTS_MOCK_FRAMES_H

#include "mock/fixture.h"

void fixture_keep_frame(void *fixture, const gpulap_frame *frame);
void fixture_free_frames(struct fixture *fixture);

#endif
