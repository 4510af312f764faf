gpulap_add_test(containers SOURCES test_containers.c LABELS unit)

add_test(NAME includes_point_one_way
    COMMAND ${CMAKE_COMMAND} -DSOURCE_DIR=${PROJECT_SOURCE_DIR}/src -P ${CMAKE_CURRENT_SOURCE_DIR}/includes.cmake)
set_tests_properties(includes_point_one_way PROPERTIES LABELS unit)
