// The Tracy sink, through the real client: the test connects as a viewer would, and reads the zones off the wire.
#include "deliver.h"

#include <gpulap/cpu.h>
#include <gpulap/tracy.h>

#include <common/TracyProtocol.hpp>
#include <common/TracyQueue.hpp>
#include <common/TracySocket.hpp>
#include <common/tracy_lz4.hpp>
#include <tracy/Tracy.hpp>

#include <chrono>
#include <csetjmp>
#include <cstdarg>
#include <map>
#include <set>
#include <string>
#include <thread>
#include <vector>

extern "C" {
#include <cmocka.h>
}

namespace {

class viewer {
public:
    void connect() {
        for (int attempt = 0; !socket_.ConnectBlocking("127.0.0.1", 8086); attempt++) {
            assert_true(attempt < 1000);
            std::this_thread::sleep_for(std::chrono::milliseconds(10));
        }
        const uint32_t version = tracy::ProtocolVersion;
        socket_.Send(tracy::HandshakeShibboleth, tracy::HandshakeShibbolethSize);
        socket_.Send(&version, sizeof version);
        assert_int_equal(receive<tracy::HandshakeStatus>(), tracy::HandshakeWelcome);
        receive<tracy::WelcomeMessage>();
    }

    void disconnect() {
        socket_.Close();
    }

    // Reads until `count` zones have ended. Returns each context as text, such as "graphics: a 0 b 1 2 3".
    std::string read_zones(size_t count, int64_t origin_ns) {
        zones_.clear();
        names.clear();
        origin_ns_ = origin_ns;
        for (times_left_ = 2 * count; times_left_;)
            read_block();
        std::string text;
        for (const auto &context : zones_)
            text += context_names_[context.first] + ":" + context.second + "\n";
        return text;
    }

    std::string read_message() {
        for (message_.clear(); message_.empty();)
            read_block();
        return message_;
    }

    std::set<std::string> names;
    std::set<int> context_ids;

private:
    template <typename Type> Type receive() {
        Type value;
        assert_true(socket_.ReadRaw(&value, sizeof value, 10000));
        return value;
    }

    void read_block() {
        std::vector<char> packed(receive<tracy::lz4sz_t>());
        assert_true(socket_.ReadRaw(packed.data(), int(packed.size()), 10000));
        std::vector<char> block(tracy::TargetFrameSize + sizeof(tracy::QueueItem));
        const int size = tracy::LZ4_decompress_safe_usingDict(packed.data(), block.data(), int(packed.size()),
                                                              tracy::TargetFrameSize, past_.data(), int(past_.size()));
        assert_true(size > 0);
        for (const char *at = block.data(); at < block.data() + size;)
            at = read_item(at);
        past_.append(block.data(), size_t(size));
        past_.erase(0, past_.size() - std::min<size_t>(past_.size(), 65536));
    }

    const char *read_item(const char *at) {
        using tracy::QueueType;
        const auto &item = *reinterpret_cast<const tracy::QueueItem *>(at);
        const QueueType type = item.hdr.type;
        at += tracy::QueueDataSize[item.hdr.idx];
        if (type >= QueueType::StringData || type == QueueType::SingleStringData ||
            type == QueueType::SecondStringData) {
            const uint16_t size = tracy::MemRead<uint16_t>(at);
            text_.assign(at + sizeof size, size);
            return at + sizeof size + size;
        }
        if (type == QueueType::GpuNewContext) {
            assert_true(context_ids.insert(item.gpuNewContext.context).second);
        } else if (type == QueueType::Message) {
            message_ = text_;
        } else if (type == QueueType::GpuContextName) {
            context_names_[item.gpuContextName.context] = text_;
        } else if (type == QueueType::GpuZoneBeginAllocSrcLocSerial) {
            const std::string name = text_.substr(text_.rfind('\0') + 1); // it comes last in a source location
            zones_[item.gpuZoneBeginLean.context] += " " + name + "(";
            names.insert(name);
        } else if (type == QueueType::GpuZoneEndSerial) {
            zones_[item.gpuZoneEnd.context] += " )";
        } else if (type == QueueType::GpuTime) {
            time_ns_ += item.gpuTime.gpuTime;
            zones_[item.gpuTime.context] += std::to_string(time_ns_ - origin_ns_);
            times_left_--;
        }
        return at;
    }

    tracy::Socket socket_;
    std::string past_; // which later blocks refer to
    std::string text_, message_;
    std::map<int, std::string> context_names_;
    std::map<int, std::string> zones_;
    int64_t time_ns_ = 0;
    int64_t origin_ns_ = 0;
    size_t times_left_ = 0;
};

viewer *the_viewer;
gpulap_profiler *profiler;
int64_t origin_ns;

int set_up(void **) {
    gpulap_create_without_gpu(nullptr, &profiler);
    const gpulap_result result = gpulap_add_tracy_sink(profiler, nullptr);
    origin_ns = gpulap_now_ns();
    return result != GPULAP_OK;
}

int tear_down(void **) {
    return gpulap_destroy(profiler) != GPULAP_OK;
}

gpulap_scope timed(uint16_t depth, const char *name, int64_t begin_ns, int64_t end_ns, uint8_t queue = 0) {
    return timed_scope(depth, name, origin_ns + begin_ns, origin_ns + end_ns, queue);
}

void deliver(const std::vector<gpulap_scope> &scopes) {
    deliver_scopes(profiler, scopes.data(), scopes.size());
}

void assert_zones(size_t count, const char *expected) {
    const std::string zones = the_viewer->read_zones(count, origin_ns);
    assert_string_equal(zones.c_str(), expected);
}

void timed_scopes_arrive_nested_on_their_queues(void **) {
    deliver({timed(0, "frame", 0, 100), untimed_scope(1, "resting", GPULAP_STATUS_SAT_OUT), timed(2, "blur", 10, 20),
             timed(1, "cull", 5, 150, 1), timed(1, "post", 20, 100)});
    assert_zones(4, "graphics: frame(0 blur(10 )20 post(20 )100 )100\ncompute: cull(5 )150\n");
}

void overlapping_and_late_work_goes_to_a_further_context(void **) {
    deliver({timed(0, "a", 100, 200), timed(0, "b", 150, 300), timed(1, "child", 250, 260), timed(0, "c", 300, 400)});
    deliver({timed(0, "late", 0, 50)});
    assert_zones(5, "graphics: a(100 )200 c(300 )400\ngraphics (2): b(150 child(250 )260 )300\n"
                    "graphics (3): late(0 )50\n");
}

void diagnostic_arrives_as_a_message(void **) {
    gpulap_cpu_end(profiler);
    gpulap_flush(profiler);
    const std::string message = the_viewer->read_message();
    assert_string_equal(message.c_str(), "gpulap: gpulap_cpu_end: this thread has no scope open");
}

void contexts_miss_those_of_the_engine(void **) {
    const int engines = tracy::GetGpuCtxCounter()++;
    deliver({timed(0, "a", 0, 1)});
    assert_zones(1, "graphics: a(0 )1\n");
    assert_false(the_viewer->context_ids.count(engines));
}

void endless_names_stay_under_the_limit_of_tracy(void **) {
    constexpr int count = 40000;
    for (int i = 0; i < count; i++)
        deliver({timed(0, std::to_string(i).c_str(), i, i + 1)});
    the_viewer->read_zones(count, origin_ns);
    assert_in_range(the_viewer->names.size(), 10000, 20000);
    assert_true(the_viewer->names.count("(other)"));
}

} // namespace

int main() {
    const CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(timed_scopes_arrive_nested_on_their_queues, set_up, tear_down),
        cmocka_unit_test_setup_teardown(overlapping_and_late_work_goes_to_a_further_context, set_up, tear_down),
        cmocka_unit_test_setup_teardown(diagnostic_arrives_as_a_message, set_up, tear_down),
        cmocka_unit_test_setup_teardown(contexts_miss_those_of_the_engine, set_up, tear_down),
        cmocka_unit_test_setup_teardown(endless_names_stay_under_the_limit_of_tracy, set_up, tear_down),
    };
    viewer connection;
    the_viewer = &connection;
    connection.connect();
    const int failed = cmocka_run_group_tests(tests, nullptr, nullptr);
    connection.disconnect(); // or the client would not let the process end
    return failed;
}
