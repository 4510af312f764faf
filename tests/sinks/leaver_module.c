/* A library that holds its own gpulap, and is unloaded while its sinks are open. */
#include "sinks/leaver.h"

#ifdef _WIN32
__declspec(dllexport)
#endif
    void play_in_module(void);

void play_in_module(void) {
    leaver_play(leaver_start(NULL));
}
