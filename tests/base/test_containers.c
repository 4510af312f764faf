/* The array, the map and the sort. */
#include "base/array.h"
#include "base/map.h"
#include "base/sort.h"
#include "base/text.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static bool refuses;
static struct host host;

static void *allocate_unless_refusing(void *user, size_t size_bytes) {
    (void)user;
    return refuses ? NULL : malloc(size_bytes);
}

static void release(void *user, void *memory) {
    (void)user;
    free(memory);
}

static void ignore(void *user, const gpulap_diagnostic *diagnostic) {
    (void)user, (void)diagnostic;
}

static int create_host(void **state) {
    (void)state;
    return gpulap_host_init(&host,
                            &(gpulap_host){.allocate = allocate_unless_refusing, .free = release, .log = ignore}) !=
           GPULAP_OK;
}

static void an_array_keeps_its_items_as_it_grows_and_when_it_cannot(void **state) {
    (void)state;
    GPULAP_ARRAY(size_t) array = {0};
    for (size_t *item; (item = gpulap_array_push(&host, &array));) {
        *item = array.count;
        refuses = array.count >= 1000;
    }
    refuses = false;
    assert_in_range(array.count, 1000, 2000);
    const size_t too_many = SIZE_MAX / sizeof *array.items + 2;
    assert_false(gpulap_array_reserve(&host, &array, too_many));
    for (size_t i = 0; i < array.count; i++)
        assert_int_equal(array.items[i], i + 1);
    gpulap_array_free(&host, &array);
}

static void a_map_agrees_with_a_table_through_inserts_and_removals(void **state) {
    (void)state;
    uint64_t table[300] = {0};
    struct map map = {0};
    size_t count = 0;
    for (uint64_t step = 1; step <= 50000; step++) {
        const uint64_t random = gpulap_hash_number(step), index = random % GPULAP_COUNT_OF(table);
        const uint64_t key = (index + 1) << 12;
        struct map_entry *entry = gpulap_map_find(&map, key);
        assert_int_equal(entry ? entry->number : 0, table[index]);
        if (entry && random >> 63) {
            gpulap_map_remove(&map, entry);
            table[index] = 0;
            count--;
        } else {
            count += !entry;
            entry = gpulap_map_insert(&host, &map, key);
            assert_int_equal(entry->number, table[index]);
            table[index] = entry->number = step;
        }
        assert_int_equal(map.count, count);
    }
    gpulap_map_clear(&map);
    for (uint64_t index = 0; index < GPULAP_COUNT_OF(table); index++)
        assert_null(gpulap_map_find(&map, (index + 1) << 12));
    gpulap_map_free(&host, &map);
}

static void a_map_that_cannot_grow_still_serves_the_keys_it_has(void **state) {
    (void)state;
    struct map map = {0};
    uint64_t count = 0;
    for (struct map_entry *entry; (entry = gpulap_map_insert(&host, &map, count + 1)); refuses = true)
        entry->number = ++count;
    assert_int_not_equal(count, 0);
    for (uint64_t key = 1; key <= count; key++)
        assert_int_equal(gpulap_map_insert(&host, &map, key)->number, key);
    refuses = false;
    gpulap_map_free(&host, &map);
}

static size_t comparisons;

static int compare_triples(const void *left, const void *right) {
    comparisons++;
    return memcmp(left, right, 3);
}

static void sorting_agrees_with_qsort_and_is_linear_on_sorted_items(void **state) {
    (void)state;
    for (size_t count = 0; count <= 200; count++) {
        unsigned char items[3 * 200], expected[sizeof items];
        for (size_t i = 0; i < sizeof items; i++)
            items[i] = expected[i] = gpulap_hash_number(count * sizeof items + i) % 4;
        qsort(expected, count, 3, compare_triples);
        gpulap_sort(items, count, 3, compare_triples);
        assert_memory_equal(items, expected, sizeof items);
        comparisons = 0;
        gpulap_sort(items, count, 3, compare_triples);
        assert_in_range(comparisons, 0, count);
    }
}

static void printable_text_has_nothing_that_a_terminal_obeys(void **state) {
    (void)state;
    char text[] = {'a', 0x1b, '\xc2', '\x9b', '\xe2', '\x80', '\xae', '\xc3', '\xa9', '\xe2', '\x80', 0};
    gpulap_text_make_printable(text);
    assert_string_equal(text, "a??????\xc3\xa9\xe2\x80");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_array_keeps_its_items_as_it_grows_and_when_it_cannot),
        cmocka_unit_test(a_map_agrees_with_a_table_through_inserts_and_removals),
        cmocka_unit_test(a_map_that_cannot_grow_still_serves_the_keys_it_has),
        cmocka_unit_test(sorting_agrees_with_qsort_and_is_linear_on_sorted_items),
        cmocka_unit_test(printable_text_has_nothing_that_a_terminal_obeys),
    };
    return cmocka_run_group_tests(tests, create_host, NULL);
}
