add_executable(gpulap-minimal minimal.c)
gpulap_configure(gpulap-minimal)
target_link_libraries(gpulap-minimal PRIVATE gpulap::gpulap gpulap_bootstrap)
