gpulap_add_test(containers SOURCES test_containers.c LABELS unit)
