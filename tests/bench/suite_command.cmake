if(TARGET gpulap-cli)
    add_dependencies(gpulap-bench gpulap-cli)
endif()
target_sources(gpulap-bench PRIVATE ${PROJECT_SOURCE_DIR}/tests/cli/scene.c)
