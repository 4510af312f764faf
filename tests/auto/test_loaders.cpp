// gpulap_intercept under volk and vulkan.hpp, in each of their ways of loading, and the handles and names of C++.
#define VOLK_IMPLEMENTATION
#include <volk.h>

#define VULKAN_HPP_DISPATCH_LOADER_DYNAMIC 1
#define VULKAN_HPP_ENABLE_DYNAMIC_LOADER_TOOL 0
#include <vulkan/vulkan_raii.hpp>

#include <gpulap/auto.h>

#include <csetjmp>
#include <cstdarg>
#include <dlfcn.h>
#include <string>
#include <string_view>

extern "C" {
#include <cmocka.h>
}

VULKAN_HPP_DEFAULT_DISPATCH_LOADER_DYNAMIC_STORAGE

namespace {

PFN_vkGetInstanceProcAddr loader;

const float priority = 1;
const vk::DeviceQueueCreateInfo queue_info({}, 0, 1, &priority);
const vk::DeviceCreateInfo device_info({}, 1, &queue_info);
const vk::InstanceCreateInfo instance_info;
const vk::CommandPoolCreateInfo pool_info;
const vk::CommandBufferBeginInfo begin_info;

template <class Commands> void record(const Commands &commands) {
    GPULAP_CMD_SCOPE(commands, "guard");
    {
        GPULAP_CMD_SCOPE_IN(commands, "in", "category", 0);
        gpulap_cmd_set_value(commands, 7);
    }
    { GPULAP_CMD_SCOPE_NAMED(commands, std::string_view("viewed").substr(0, 4)); }
    char array[8] = "array";
    GPULAP_CMD_BEGIN(commands, "begin");
    GPULAP_CMD_NEXT(commands, "next");
    GPULAP_CMD_NEXT_NAMED(commands, std::string("str") + "ing");
    GPULAP_CMD_NEXT_NAMED(commands, array);
    GPULAP_CMD_BEGIN_NAMED(commands, "literal");
    GPULAP_CMD_END(commands);
    GPULAP_CMD_END(commands);
}

template <class Device> void assert_recorded(const Device &device) {
    const gpulap_frame *frame = gpulap_latest_frame(gpulap_profiler_of(device));
    assert_non_null(frame);
    assert_non_null(gpulap_ledger_of(device));
    std::string tree;
    for (const gpulap_scope *scope = frame->scopes; scope != frame->scopes + frame->scope_count; scope++) {
        assert_int_equal(scope->status, GPULAP_STATUS_TIMED);
        tree += std::to_string(scope->depth) + scope->name + " ";
    }
    assert_string_equal(tree.c_str(), "0guard 1in 1view 1begin 1next 1string 1array 2literal ");
    assert_string_equal(frame->scopes[1].site->category, "category");
    assert_int_equal(frame->scopes[1].detail->value, 7);
}

// ---- volk ----

#define FRAME_FUNCTIONS(X)      \
    X(vkCreateCommandPool)      \
    X(vkAllocateCommandBuffers) \
    X(vkBeginCommandBuffer)     \
    X(vkEndCommandBuffer)       \
    X(vkGetDeviceQueue)         \
    X(vkQueueSubmit)            \
    X(vkQueueWaitIdle)          \
    X(vkDestroyCommandPool)     \
    X(vkDestroyDevice)

VolkDeviceTable global_functions(VkDevice /*device*/) {
    VolkDeviceTable table = {};
#define COPY(name) table.name = name;
    FRAME_FUNCTIONS(COPY)
    return table;
}

void run_volk(VolkDeviceTable (*load)(VkDevice)) {
    volkInitializeCustom(gpulap_intercept(vkGetInstanceProcAddr));
    VkInstance instance;
    assert_int_equal(vkCreateInstance(&static_cast<const VkInstanceCreateInfo &>(instance_info), nullptr, &instance),
                     0);
    volkLoadInstance(instance);
    VkPhysicalDevice gpu;
    uint32_t count = 1;
    vkEnumeratePhysicalDevices(instance, &count, &gpu);
    VkDevice device;
    assert_int_equal(vkCreateDevice(gpu, &static_cast<const VkDeviceCreateInfo &>(device_info), nullptr, &device), 0);
    const VolkDeviceTable table = load(device);

    VkCommandPool pool;
    table.vkCreateCommandPool(device, &static_cast<const VkCommandPoolCreateInfo &>(pool_info), nullptr, &pool);
    const VkCommandBufferAllocateInfo allocation = vk::CommandBufferAllocateInfo(pool, {}, 1);
    VkCommandBuffer commands;
    table.vkAllocateCommandBuffers(device, &allocation, &commands);
    table.vkBeginCommandBuffer(commands, &static_cast<const VkCommandBufferBeginInfo &>(begin_info));
    record(commands);
    table.vkEndCommandBuffer(commands);
    VkSubmitInfo submit = vk::SubmitInfo();
    submit.commandBufferCount = 1;
    submit.pCommandBuffers = &commands;
    VkQueue queue;
    table.vkGetDeviceQueue(device, 0, 0, &queue);
    table.vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE);
    table.vkQueueWaitIdle(queue);
    assert_recorded(device);

    table.vkDestroyCommandPool(device, pool, nullptr);
    table.vkDestroyDevice(device, nullptr);
    vkDestroyInstance(instance, nullptr);
}

void volk_with_instance_functions(void ** /*state*/) {
    run_volk(global_functions);
}

void volk_with_device_functions(void ** /*state*/) {
    run_volk([](VkDevice device) {
        volkLoadDevice(device);
        return global_functions(device);
    });
}

void volk_with_a_device_table(void ** /*state*/) {
    run_volk([](VkDevice device) {
        VolkDeviceTable table;
        volkLoadDeviceTable(&table, device);
        return table;
    });
}

// ---- vulkan.hpp ----

void dynamic_dispatcher_with_plain_and_unique_handles(void ** /*state*/) {
    VULKAN_HPP_DEFAULT_DISPATCHER.init(gpulap_intercept(loader));
    const vk::UniqueInstance instance = vk::createInstanceUnique(instance_info);
    VULKAN_HPP_DEFAULT_DISPATCHER.init(*instance);
    const vk::UniqueDevice device = instance->enumeratePhysicalDevices()[0].createDeviceUnique(device_info);
    const vk::UniqueCommandPool pool = device->createCommandPoolUnique(pool_info);
    for (const bool is_unique : {true, false}) {
        const auto buffers = device->allocateCommandBuffersUnique({*pool, {}, 1});
        buffers[0]->begin(begin_info);
        is_unique ? record(buffers[0]) : record(*buffers[0]);
        buffers[0]->end();
        device->getQueue(0, 0).submit(vk::SubmitInfo({}, {}, *buffers[0]));
        device->waitIdle();
        is_unique ? assert_recorded(device) : assert_recorded(*device);
        VULKAN_HPP_DEFAULT_DISPATCHER.init(*device);
    }
}

void raii_context(void ** /*state*/) {
    const vk::raii::Context context(gpulap_intercept(loader));
    const vk::raii::Instance instance(context, instance_info);
    const vk::raii::Device device(vk::raii::PhysicalDevices(instance)[0], device_info);
    const vk::raii::CommandPool pool(device, pool_info);
    const vk::raii::CommandBuffers buffers(device, {*pool, {}, 1});
    buffers[0].begin(begin_info);
    record(buffers[0]);
    buffers[0].end();
    device.getQueue(0, 0).submit(vk::SubmitInfo({}, {}, *buffers[0]));
    device.waitIdle();
    assert_recorded(device);
}

// As under Wine, nothing gives the handles a dispatch key. The other instance and device must be told apart all the
// same.
void a_driver_without_the_loader(void **state) {
    void *driver = dlopen("libvulkan_lvp.so", RTLD_NOW);
    if (!driver) {
        skip();
        return;
    }
    loader = reinterpret_cast<PFN_vkGetInstanceProcAddr>(dlsym(driver, "vk_icdGetInstanceProcAddr"));
    const vk::raii::Context context(gpulap_intercept(loader));
    const vk::raii::Instance instance(context, instance_info);
    const vk::raii::Device other(vk::raii::PhysicalDevices(instance)[0], device_info);
    raii_context(state);
    assert_non_null(gpulap_profiler_of(other));
    assert_null(gpulap_latest_frame(gpulap_profiler_of(other)));
}

} // namespace

int main() {
    if (volkInitialize() != VK_SUCCESS)
        return 1;
    loader = vkGetInstanceProcAddr;
    const CMUnitTest tests[] = {
        cmocka_unit_test(volk_with_instance_functions),
        cmocka_unit_test(volk_with_device_functions),
        cmocka_unit_test(volk_with_a_device_table),
        cmocka_unit_test(dynamic_dispatcher_with_plain_and_unique_handles),
        cmocka_unit_test(raii_context),
        cmocka_unit_test(a_driver_without_the_loader),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
