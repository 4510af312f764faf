// Stands where Tracy's viewer would.
#ifndef BENCH_TRACY_VIEWER_H
#define BENCH_TRACY_VIEWER_H

// Connects to the client at TRACY_PORT, and drains it until the process ends. The client cannot answer during dlopen.
void connect_tracy_viewer();

#endif
