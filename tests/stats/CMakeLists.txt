gpulap_add_test(stats SOURCES test_stats.c LABELS unit threads)
