/* Loads the contenders that cannot be linked into the benchmark: gpulap as a shared library, and Tracy, whose client
 * starts to listen and to broadcast as soon as it is loaded. */
#include "contender.h"

#include <arpa/inet.h>
#include <dlfcn.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static const struct contender *load_module(const char *file, const char *title) {
    char *path = bench_path_beside(file);
    void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    free(path);
    if (!module) {
        bench_note("%s is left out: %s", title, dlerror());
        return NULL;
    }
    const struct contender *(*entry)(void) = (const struct contender *(*)(void))dlsym(module, "contender_of_module");
    BENCH_REQUIRE(entry);
    return entry();
}

const struct contender *contender_shared(void) {
    static bool tried;
    static const struct contender *shared;
    if (!tried)
        shared = load_module("gpulap-bench-shared.so", "The shared library");
    tried = true;
    return shared;
}

static bool has_only_loopback(void) {
    struct ifaddrs *interfaces = NULL;
    bool only = getifaddrs(&interfaces) == 0;
    for (const struct ifaddrs *interface = interfaces; interface; interface = interface->ifa_next)
        only = only && (interface->ifa_flags & (IFF_UP | IFF_LOOPBACK)) != IFF_UP;
    freeifaddrs(interfaces);
    return only;
}

/* A new network namespace has its loopback down. Returns a port that is free on it, or 0. */
static unsigned prepare_loopback(void) {
    struct ifreq loopback = {.ifr_name = "lo"};
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    const int probe = socket(AF_INET, SOCK_STREAM, 0);
    bool ready = !ioctl(probe, SIOCGIFFLAGS, &loopback);
    if (ready && !(loopback.ifr_flags & IFF_UP)) {
        loopback.ifr_flags |= IFF_UP;
        ready = !ioctl(probe, SIOCSIFFLAGS, &loopback);
    }
    ready = ready && !bind(probe, (struct sockaddr *)&address, size) &&
            !getsockname(probe, (struct sockaddr *)&address, &size);
    close(probe);
    return ready ? ntohs(address.sin_port) : 0;
}

static const struct contender *start_tracy(void) {
    const unsigned port = has_only_loopback() ? prepare_loopback() : 0;
    if (!port) {
        bench_note("Tracy is left out: it broadcasts, so it needs a network namespace with loopback alone.");
        return NULL;
    }
    char port_text[16];
    (void)snprintf(port_text, sizeof port_text, "%u", port);
    setenv("TRACY_PORT", port_text, true);
    setenv("TRACY_ONLY_LOCALHOST", "1", true);
    setenv("TRACY_ONLY_IPV4", "1", true);
    setenv("TRACY_NO_SYS_TRACE", "1", true);       /* sampling would slow every contender */
    setenv("TRACY_NO_INVARIANT_CHECK", "1", true); /* virtual machines often hide the invariant clock */
    return load_module("gpulap-bench-tracy.so", "Tracy");
}

const struct contender *contender_tracy(void) {
    static bool tried;
    static const struct contender *tracy;
    if (!tried)
        tracy = start_tracy();
    tried = true;
    return tracy;
}
