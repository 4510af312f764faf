gpulap_add_test(cpu SOURCES test_cpu.c listener.c LIBRARIES gpulap_mock LABELS unit threads)
gpulap_add_test(cpu_real_time SOURCES test_real_time.c listener.c LABELS unit threads)
