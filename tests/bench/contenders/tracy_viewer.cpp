// Stands where Tracy's viewer would: connects to the client in this process, and throws away what it sends.
#include "tracy_viewer.h"

#include "contender.h"

#include <common/TracyProtocol.hpp>
#include <common/TracySocket.hpp>
#include <tracy/Tracy.hpp>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <thread>

namespace {

class viewer {
public:
    viewer() {
        constexpr int timeout_ms = 10000;
        const char *port = std::getenv("TRACY_PORT");
        BENCH_REQUIRE(port);
        wait_for([&] { return socket_.ConnectBlocking("127.0.0.1", uint16_t(std::strtoul(port, nullptr, 10))); });

        const uint32_t version = tracy::ProtocolVersion;
        tracy::HandshakeStatus status = tracy::HandshakePending;
        socket_.Send(tracy::HandshakeShibboleth, tracy::HandshakeShibbolethSize);
        socket_.Send(&version, sizeof version);
        BENCH_REQUIRE(socket_.ReadRaw(&status, sizeof status, timeout_ms) && status == tracy::HandshakeWelcome);
        wait_for([] { return TracyIsConnected; });
        thread_ = std::thread([this] { drain(); });
    }

    // The client does not let the process end while a viewer is connected.
    ~viewer() {
        stopping_ = true;
        thread_.join();
    }

private:
    template <typename Condition> static void wait_for(Condition condition) {
        for (int attempt = 0; !condition(); attempt++) {
            BENCH_REQUIRE(attempt < 1000);
            std::this_thread::sleep_for(std::chrono::milliseconds(10));
        }
    }

    void drain() {
        static char bytes[tracy::TargetFrameSize];
        while (!stopping_ && TracyIsConnected)
            socket_.ReadRaw(bytes, sizeof bytes, 100);
    }

    tracy::Socket socket_;
    std::thread thread_;
    std::atomic<bool> stopping_{false};
};

} // namespace

void connect_tracy_viewer() {
    static viewer the_viewer;
}
