# Runs the example renderer as a user would.
function(render expected_code expected_output)
    execute_process(COMMAND ${RENDERER} ${ARGN} RESULT_VARIABLE code OUTPUT_VARIABLE output ERROR_VARIABLE output)
    if(NOT code EQUAL expected_code OR NOT output MATCHES "${expected_output}")
        message(FATAL_ERROR "'${ARGN}' gave ${code}, not ${expected_code} with '${expected_output}':\n${output}")
    endif()
    set(captured "${CMAKE_MATCH_1}" PARENT_SCOPE)
endfunction()

set(small --frames 8 --size 64x36 --checksum)
if(NOT "$ENV{GPULAP_NO_VALIDATION}")
    list(APPEND small --validate)
endif()

render(0 "shadow map.*shadow.*geometry.*lighting.*sun.*lamps.*post.*bloom.*frame time: mean.*(checksum: [0-9a-f]+)"
    ${small} --trace renderer.csv --trace renderer.json)
set(checksum ${captured})
file(STRINGS renderer.csv rows REGEX "tonemap")
list(LENGTH rows row_count)
if(NOT row_count EQUAL 8)
    message(FATAL_ERROR "renderer.csv has ${row_count} of 8 frames")
endif()
file(READ renderer.json trace)
foreach(name "shadow worker" "record pass" "wait for the GPU")
    if(NOT trace MATCHES "${name}")
        message(FATAL_ERROR "renderer.json lacks '${name}'")
    endif()
endforeach()

# Neither the profiler nor drawing buildings twice changes the image.
render(0 "${checksum}" ${small} --no-profiler --extra-work "Geometry = 10%")
render(0 "${checksum}" ${small} --budget 1)

render(2 "--frames takes" --frames 0)
render(2 "--size takes" --size 640)
render(2 "--extra-work takes" --extra-work sky=10)
render(2 "--budget takes" --budget 1,5)
render(2 "--no-profiler cannot" --no-profiler --trace renderer.json)
render(1 "named no such device" --device "no such device")
