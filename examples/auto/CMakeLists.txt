add_executable(gpulap-auto-example auto.c)
gpulap_configure(gpulap-auto-example)
target_link_libraries(gpulap-auto-example PRIVATE gpulap::auto gpulap_bootstrap)
