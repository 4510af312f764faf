# Every test, grouped by what it needs. functions.cmake describes the calls, and docs/building.md the labels.
if(BUILD_SHARED_LIBS)
    message(FATAL_ERROR "The tests reach inside the library, so they need BUILD_SHARED_LIBS=OFF")
endif()
include(functions.cmake)
set(here ${CMAKE_CURRENT_SOURCE_DIR})

find_package(Threads REQUIRED)
find_package(Tracy CONFIG QUIET)

# Not find_package: what cmocka's own package file defines differs between its versions.
find_library(CMOCKA_LIBRARIES cmocka REQUIRED)
find_path(CMOCKA_INCLUDE_DIR cmocka.h REQUIRED)
include_directories(SYSTEM ${CMOCKA_INCLUDE_DIR})
add_library(cmocka INTERFACE)
target_link_libraries(cmocka INTERFACE ${CMOCKA_LIBRARIES})

# Builds only the tests that are labelled `threads`, for ThreadSanitizer.
add_custom_target(thread-tests)

# Whatever lists this among its libraries may include the headers under src/.
add_library(gpulap_private INTERFACE)
target_include_directories(gpulap_private INTERFACE ${PROJECT_SOURCE_DIR}/src)

add_library(gpulap_test_support STATIC support/thread.c)
gpulap_configure(gpulap_test_support)
target_include_directories(gpulap_test_support PRIVATE .)
target_link_libraries(gpulap_test_support PUBLIC Threads::Threads)

# The mock Vulkan device. The library's clock becomes the mock's, and its locks are counted: see mock/clock.c.
gpulap_add_test_target(gpulap_mock STATIC LIBRARIES cmocka gpulap_private
    SOURCES mock/clock.c mock/command_buffers.c mock/device.c mock/loader.c mock/memory.c mock/queries.c mock/queue.c
        mock/record.c mock/sync.c mock/display.c mock/faults.c mock/work.c mock/fixture.c mock/frames.c)
foreach(function gpulap_now_ns gpulap_clock_ticks_to_ns gpulap_clock_raw_offset_ns gpulap_cycles_choose_counter gpulap_lock)
    target_link_options(gpulap_mock INTERFACE LINKER:--wrap=${function})
endforeach()

# An engine on the mock that uses gpulap the automatic way.
gpulap_add_test_target(gpulap_app STATIC SOURCES track/app.c LIBRARIES gpulap_mock cmocka)

# Frames and events of every kind, for the sinks.
gpulap_add_test_target(gpulap_story STATIC SOURCES sinks/story.c sinks/transcript.c sinks/support.c LIBRARIES cmocka gpulap_private)
target_link_libraries(gpulap_story INTERFACE gpulap_private)

# ---- On every platform ----

gpulap_add_test(containers SOURCES base/test_containers.c LIBRARIES gpulap_private LABELS unit)
gpulap_add_test(mock_rules SOURCES mock/test_rules.c LIBRARIES gpulap_mock LABELS unit)

foreach(subject scopes frames pools misuse shapes reusable passes clocks failures)
    gpulap_add_test(core_${subject} SOURCES core/test_${subject}.c LIBRARIES gpulap_mock LABELS unit)
endforeach()
gpulap_add_test(core_threads SOURCES core/test_threads.c LIBRARIES gpulap_mock LABELS unit threads)
gpulap_add_test(core_guard SOURCES core/test_guard.c core/guard.cpp LIBRARIES gpulap_mock LABELS unit)
gpulap_add_test(budget SOURCES budget/test_budget.c LIBRARIES gpulap_mock LABELS unit)
gpulap_add_test(budget_batches SOURCES budget/test_batches.c LIBRARIES gpulap_app gpulap_mock LABELS unit)
gpulap_add_test(budget_uneven LIBRARIES gpulap_app gpulap_mock m LABELS tools
    SOURCES budget/test_uneven.c budget/workload.c budget/player.c budget/score.c)
foreach(subject scopes cost frames finishing depth failures settings)
    gpulap_add_test(track_${subject} SOURCES track/test_${subject}.c LIBRARIES gpulap_app gpulap_mock LABELS unit)
endforeach()
gpulap_add_test(track_waits SOURCES track/test_waits.c cpu/listener.c LIBRARIES gpulap_app gpulap_mock LABELS unit)
gpulap_add_test_target(gpulap_compiler STATIC SOURCES pipelines/compiler.c pipelines/rig.c LIBRARIES gpulap_app gpulap_private)
foreach(subject names facts)
    gpulap_add_test(pipeline_${subject} SOURCES pipelines/test_${subject}.c LIBRARIES gpulap_compiler gpulap_mock gpulap_private LABELS unit)
endforeach()
gpulap_add_test(pipeline_threads SOURCES pipelines/test_threads.c LIBRARIES gpulap_compiler gpulap_mock gpulap_private LABELS unit threads)
gpulap_add_test(track_threads SOURCES track/test_threads.c LIBRARIES gpulap_app gpulap_mock LABELS unit threads)
gpulap_add_test(hangs_explicit SOURCES hangs/test_explicit.c hangs/reports.c LIBRARIES gpulap_mock LABELS unit threads)
gpulap_add_test(hangs_automatic SOURCES hangs/test_automatic.c hangs/reports.c LIBRARIES gpulap_app gpulap_mock gpulap_private
    LABELS unit threads)
gpulap_add_test(tags SOURCES tags/test_tags.c LIBRARIES gpulap_app gpulap_mock gpulap_private LABELS unit threads)
gpulap_add_test(model LIBRARIES gpulap_app gpulap_mock LABELS unit threads
    SOURCES model/test_model.c model/engine.c model/hangs.c model/script.c model/explicit.c model/automatic.c model/predict.c model/compare.c)
gpulap_add_command_test(model_hangs COMMAND test_model --hangs LABELS unit)

gpulap_add_test(cpu SOURCES cpu/test_cpu.c cpu/listener.c LIBRARIES gpulap_mock gpulap_private LABELS unit threads)
gpulap_add_test(cpu_real_time SOURCES cpu/test_real_time.c cpu/listener.c LABELS unit threads)

gpulap_add_test(stats SOURCES stats/test_stats.c LIBRARIES gpulap_private LABELS unit threads)
gpulap_add_test_target(gpulap_sampled_game STATIC SOURCES stats/sampled_game.c LIBRARIES gpulap_private)
gpulap_add_test(stats_estimator SOURCES stats/test_estimator.c LIBRARIES gpulap_sampled_game LABELS unit)
gpulap_add_test(stats_under_budget SOURCES stats/test_under_budget.c LIBRARIES gpulap_mock LABELS unit)
gpulap_add_test(pacing SOURCES pacing/test_pacing.c pacing/player.c LIBRARIES gpulap_private LABELS unit)

foreach(subject ledger ledgers)
    gpulap_add_test(${subject} SOURCES memory/test_${subject}.c memory/engine.c memory/reader.c LABELS unit threads)
endforeach()

gpulap_add_test(capture SOURCES sinks/test_capture.c LIBRARIES gpulap_story LABELS unit DEFINITIONS SOURCE_FOLDER="${here}/sinks")
gpulap_add_test(sink_files SOURCES sinks/test_files.c LIBRARIES gpulap_story LABELS unit threads)
gpulap_add_test(flight_recorder SOURCES sinks/test_flight_recorder.c LIBRARIES gpulap_story LABELS unit threads)
if(UNIX)
    gpulap_add_test(sink_mishaps SOURCES sinks/test_mishaps.c LIBRARIES gpulap_story LABELS unit threads)
endif()
if(WIN32 OR NOT CMAKE_CROSSCOMPILING) # it runs itself again, which Wine can and qemu cannot
    gpulap_add_test_target(leaver_module MODULE SOURCES sinks/leaver_module.c sinks/leaver.c LIBRARIES gpulap_private)
    gpulap_add_test(exit SOURCES sinks/test_exit.c sinks/leaver.c LIBRARIES gpulap_story ${CMAKE_DL_LIBS} LABELS unit threads
        DEFINITIONS MODULE_PATH="$<TARGET_FILE:leaver_module>" DEPENDS leaver_module)
endif()

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
    gpulap_add_test_target(fake_nvml MODULE SOURCES monitor/fake_nvml.c)
    gpulap_add_test(monitor SOURCES monitor/test_monitor.c LIBRARIES gpulap_private LABELS unit threads
        DEFINITIONS FAKE_NVML="$<TARGET_FILE:fake_nvml>" FDINFO_FOLDER="${here}/monitor/fdinfo" DEPENDS fake_nvml)
endif()

gpulap_compile_each_header()
file(CONFIGURE OUTPUT disabled.cpp CONTENT "#include \"${here}/core/disabled.c\"\n")
gpulap_add_disabled_test(core_disabled_c core/disabled.c)
gpulap_add_disabled_test(core_disabled_cpp ${CMAKE_CURRENT_BINARY_DIR}/disabled.cpp)
gpulap_add_disabled_test(sinks_disabled sinks/disabled.c)

if(TARGET gpulap-cli)
    gpulap_add_test(tag_groups SOURCES tags/test_groups.c tags/tagged_game.c cli/game.c
        LIBRARIES gpulap-analysis gpulap_private LABELS unit)
    gpulap_add_test(cli_comparison SOURCES cli/test_comparison.c cli/game.c LIBRARIES gpulap-analysis gpulap_private LABELS unit)
endif()

# ---- On a Vulkan driver ----

if(TARGET gpulap_bootstrap)
    gpulap_add_test(driver LIBRARIES gpulap_bootstrap LABELS driver
        SOURCES driver/main.c driver/rig.c driver/spy.c driver/loop.c driver/shapes.c driver/passes.c driver/timeline.c)
    gpulap_embed_shaders(test_driver driver/cover.vert driver/cover.frag)
    gpulap_add_command_test(example_minimal COMMAND gpulap-minimal LABELS driver
        PROPERTIES PASS_REGULAR_EXPRESSION "simulation.*cloth.*water.*lighting")
else()
    gpulap_add_skipped_test(driver "the Vulkan loader or glslang" driver)
endif()
if(TARGET gpulap-renderer)
    gpulap_add_command_test(example_renderer LABELS driver
        COMMAND ${CMAKE_COMMAND} -DRENDERER=$<TARGET_FILE:gpulap-renderer> -P ${here}/driver/renderer.cmake)
endif()
if(TARGET gpulap_bootstrap AND CMAKE_SYSTEM_NAME STREQUAL Linux)
    add_subdirectory(bench)
endif()

# ---- Only where the programs run on the machine that builds them ----

if(CMAKE_CROSSCOMPILING)
    return()
endif()

if(NOT MSVC)
    set(script ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR})
    gpulap_add_command_test(docs_links COMMAND ${script} -P ${here}/docs/check_links.cmake LABELS tools)
    gpulap_add_command_test(docs LABELS tools COMMAND ${script}
        -DC_COMPILER=${CMAKE_C_COMPILER} -DCXX_COMPILER=${CMAKE_CXX_COMPILER}
        "-DINCLUDES=$<TARGET_PROPERTY:gpulap,INTERFACE_INCLUDE_DIRECTORIES>" -P ${here}/docs/compile_snippets.cmake)
endif()

gpulap_add_test_target(make_memory_trace EXECUTABLE SOURCES memory/make_memory_trace.c memory/engine.c)
gpulap_add_node_test(ledger_perfetto memory/perfetto.js PROGRAMS make_memory_trace LABELS tools)

gpulap_add_test_target(make_traces EXECUTABLE SOURCES readers/make_traces.c LIBRARIES gpulap_story gpulap_mock)
gpulap_add_node_test(readers readers/compare.js PROGRAMS make_traces LABELS tools)
if(TARGET gpulap-renderer)
    gpulap_add_node_test(readers_renderer readers/compare.js PROGRAMS make_traces gpulap-renderer LABELS driver tools)
endif()

if(TARGET gpulap_bootstrap)
    gpulap_add_test_target(gpulap-memory-check EXECUTABLE SOURCES memory/memory_check.c LIBRARIES gpulap_bootstrap)
    gpulap_add_command_test(ledger_driver COMMAND gpulap-memory-check --validate LABELS driver)
    if(TARGET gpulap-vma)
        gpulap_add_command_test(example_vma COMMAND gpulap-vma LABELS driver tools PROPERTIES PASS_REGULAR_EXPRESSION
            "24.0 MiB +24.0 MiB  Device memory: buffers.*terrain.*At shutdown.*Live allocations: 0")
    else()
        gpulap_add_skipped_test(example_vma "Vulkan Memory Allocator" driver tools)
    endif()
endif()

if(TARGET gpulap_bootstrap AND NOT MSVC)
    include(docs/released_manual.cmake)
endif()

# ---- Only there, and on Linux ----

if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
    return()
endif()

find_program(GPULAP_PYTHON python3)
if(GPULAP_PYTHON)
    gpulap_add_command_test(structure LABELS unit COMMAND ${GPULAP_PYTHON} -B ${here}/base/check_structure.py
        ${PROJECT_SOURCE_DIR}/src ${PROJECT_BINARY_DIR})
else()
    gpulap_add_skipped_test(structure Python unit)
endif()

# Programs with known causes of their frame times. On a driver they are timed, so there they are no test.
gpulap_add_test_target(gpulap_verdicts OBJECT SOURCES verdicts/engine.c verdicts/programs.c)
gpulap_add_test_target(verdicts-on-mock EXECUTABLE SOURCES verdicts/on_mock.c LIBRARIES gpulap_verdicts gpulap_mock)
if(GPULAP_PYTHON AND TARGET gpulap-cli)
    gpulap_add_command_test(verdicts LABELS tools
        COMMAND ${GPULAP_PYTHON} -B ${here}/verdicts/judge.py $<TARGET_FILE:gpulap-cli> $<TARGET_FILE:verdicts-on-mock>)
endif()
if(TARGET gpulap_bootstrap)
    gpulap_add_test_target(verdicts-on-driver EXECUTABLE SOURCES verdicts/on_driver.c verdicts/timed_display.c
        LIBRARIES gpulap_verdicts gpulap_bootstrap ${CMAKE_DL_LIBS})
    gpulap_embed_shaders(verdicts-on-driver ../examples/common/workload.comp)
endif()

if(TARGET gpulap-layer AND TARGET gpulap_bootstrap)
    file(GLOB layer_sources CONFIGURE_DEPENDS layer/*.c)
    gpulap_add_test(layer SOURCES ${layer_sources} LIBRARIES gpulap_bootstrap gpulap_private ${CMAKE_DL_LIBS} LABELS driver DEPENDS gpulap-layer)
    gpulap_embed_shaders(test_layer driver/cover.vert driver/cover.frag)
    gpulap_add_test(auto SOURCES auto/test_auto.c layer/rig.c layer/capture.c LIBRARIES gpulap::auto gpulap_bootstrap
        LABELS driver DEPENDS gpulap-layer)
    # A layer that is built with a sanitiser cannot be loaded into a program that is not.
    if(TARGET gpulap-cli AND TARGET gpulap-renderer AND NOT CMAKE_C_FLAGS MATCHES -fsanitize)
        gpulap_add_command_test(layer_programs COMMAND python3 -B ${here}/layer/programs.py ${PROJECT_BINARY_DIR} LABELS tools)
    endif()
endif()

if(TARGET gpulap-auto-example)
    gpulap_add_example_test(auto "simulation.*  cloth.*  water.*lighting.*16.0 MiB.*terrain" $<TARGET_FILE:gpulap-auto-example>)
endif()
if(TARGET gpulap-volk-example)
    gpulap_add_example_test(volk "clear.*  header.*  body.*8.0 MiB +8.0 MiB  Device memory: buffers" $<TARGET_FILE:gpulap-volk-example>)
    gpulap_add_test(auto_loaders SOURCES auto/test_loaders.cpp LIBRARIES ${CMAKE_DL_LIBS} LABELS driver)
    set_target_properties(test_auto_loaders PROPERTIES CXX_STANDARD 17 CXX_EXTENSIONS OFF)
    target_include_directories(test_auto_loaders SYSTEM PRIVATE ${GPULAP_VOLK_INCLUDE_DIR})
else()
    gpulap_add_skipped_test(example_volk volk driver)
endif()

# These run the real command from a shell.
if(TARGET gpulap-cli)
    gpulap_add_test_target(cli_scenes STATIC SOURCES cli/scene.c cli/game.c tags/tagged_game.c LIBRARIES gpulap_private m)
    gpulap_add_test_target(cli_fixture STATIC SOURCES cli/fixture.c LIBRARIES cli_scenes jansson m
        DEFINITIONS PROGRAM_FOLDER="$<TARGET_FILE_DIR:gpulap-cli>" DEPENDS gpulap-cli)
    gpulap_add_test(cli_pacing SOURCES cli/test_pacing.c pacing/player.c LIBRARIES cli_fixture gpulap_private LABELS tools)
    gpulap_add_test(cli_tags SOURCES tags/test_commands.c LIBRARIES cli_fixture LABELS tools threads)
    gpulap_add_test(cli_warehouse SOURCES tags/test_warehouse.c LIBRARIES cli_fixture LABELS tools
        DEFINITIONS MANUAL="${PROJECT_SOURCE_DIR}/docs/tags.md")
    gpulap_add_test(cli_uneven SOURCES cli/test_uneven.c LIBRARIES cli_fixture gpulap_sampled_game LABELS tools)
    gpulap_add_test(cli_memory SOURCES cli/test_memory.c LIBRARIES cli_fixture gpulap_private LABELS tools)
    foreach(subject report diff gate frame_time_gate convert processes pipelines)
        gpulap_add_test(cli_${subject} SOURCES cli/test_${subject}.c LIBRARIES cli_fixture LABELS tools)
    endforeach()
    if(TARGET gpulap-layer AND TARGET gpulap-renderer)
        gpulap_add_test(cli_layer SOURCES cli/test_layer.c LIBRARIES cli_fixture LABELS driver DEPENDS gpulap-layer gpulap-renderer)
        gpulap_add_test_target(gpulap-hang EXECUTABLE SOURCES hangs/program.c LIBRARIES gpulap_bootstrap)
        gpulap_add_test_target(gpulap-hang-auto EXECUTABLE SOURCES hangs/program.c LIBRARIES gpulap::auto gpulap_bootstrap)
        gpulap_add_test(cli_hang SOURCES cli/test_hang.c LIBRARIES cli_fixture LABELS driver
            DEPENDS gpulap-layer gpulap-hang gpulap-hang-auto)
    endif()
    gpulap_add_test_target(write_scene EXECUTABLE SOURCES cli/write_scene.c LIBRARIES cli_scenes)
    gpulap_add_test_target(write_playtest EXECUTABLE SOURCES cli/write_playtest.c pacing/player.c LIBRARIES gpulap_private)
    gpulap_add_node_test(cli_view cli/view.test.mjs PROGRAMS gpulap-cli write_scene write_playtest LABELS tools)
    gpulap_add_node_test(cli_explore cli/explore.test.mjs PROGRAMS gpulap-cli write_scene write_playtest LABELS tools)
    gpulap_add_node_test(cli_page cli/page.test.mjs PROGRAMS gpulap-cli write_scene LABELS tools)
endif()

# Without its program, each of these two scripts says what is missing.
if(TARGET gpulap-overlay-example)
    set(overlay_example $<TARGET_FILE:gpulap-overlay-example>)
endif()
if(TARGET PkgConfig::GPULAP_IMGUI)
    gpulap_add_test(overlay SOURCES overlay/test_overlay.cpp overlay/feed.c pacing/player.c tracy/deliver.c
        LIBRARIES manual_overlay gpulap::overlay PkgConfig::GPULAP_IMGUI gpulap_private LABELS tools)
endif()
gpulap_add_example_test(overlay "scene.*  shadows.*cascade.*  post.*interface.*Device memory: buffers.*12.0 MiB  device 0x[0-9a-f]+  terrain"
    ${here}/overlay/run ${overlay_example})
if(Tracy_FOUND)
    set(tracy_test $<TARGET_FILE:test_tracy>)
    gpulap_add_test_target(test_tracy EXECUTABLE SOURCES tracy/test_tracy.cpp tracy/deliver.c
        LIBRARIES $<TARGET_NAME_IF_EXISTS:manual_tracy> gpulap::tracy Tracy::TracyClient cmocka gpulap_private)
endif()
gpulap_add_command_test(tracy COMMAND ${here}/tracy/run ${tracy_test} LABELS tools PROPERTIES TIMEOUT 60)

# The soak tests. Their gauges read /proc, which under an emulator describes the emulator.
gpulap_add_test_target(gpulap_soak OBJECT SOURCES soak/main.c soak/engine.c soak/listeners.c soak/gauges.c soak/leaks.c)
if(CMAKE_C_FLAGS MATCHES -fsanitize) # a sanitiser's own records are resident memory that grows
    target_compile_definitions(gpulap_soak PRIVATE SOAK_IGNORES_RESIDENT)
endif()
gpulap_add_test_target(soak_mock EXECUTABLE SOURCES soak/mock_device.c LIBRARIES gpulap_soak gpulap_mock)
gpulap_add_command_test(soak_mock COMMAND soak_mock --frames 60000 LABELS unit)
gpulap_add_command_test(soak_threads COMMAND soak_mock --frames 12000 LABELS unit threads)
gpulap_add_command_test(soak_notices_leaks COMMAND soak_mock --frames 16000 --leak LABELS unit
    PROPERTIES PASS_REGULAR_EXPRESSION "Every gauge grew")
if(TARGET gpulap_bootstrap)
    gpulap_add_test_target(soak_real EXECUTABLE SOURCES soak/real_device.c LIBRARIES gpulap_soak gpulap_bootstrap)
    gpulap_add_command_test(soak_real COMMAND soak_real --frames 8000 LABELS driver)
    set_property(TEST soak_real APPEND PROPERTY ENVIRONMENT LP_NUM_THREADS=0) # lavapipe's threads would only slow it
endif()
# The gauges count gpulap's own bytes instead of LeakSanitizer.
set_tests_properties(soak_mock soak_threads soak_notices_leaks PROPERTIES ENVIRONMENT LSAN_OPTIONS=detect_leaks=0)

if(CMAKE_C_COMPILER_ID STREQUAL Clang AND CMAKE_C_FLAGS MATCHES sanitize=address)
    gpulap_add_fuzzer(fuzz_capture 4 "sinks/version-2.gpulap;fuzz_capture/semaphores.gpulap" -malloc_limit_mb=16)
    gpulap_add_fuzzer(fuzz_spirv 3 fuzz_spirv/seeds/)
    gpulap_add_fuzzer(fuzz_fdinfo 3 monitor/fdinfo/)
endif()
