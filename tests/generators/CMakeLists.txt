add_library(test_apps OBJECT apps.cpp)
target_link_libraries(test_apps PUBLIC tilewright::generator)
# No source: main() comes from tilewright::generator.
add_executable(test_apps_generator)
target_link_libraries(test_apps_generator PRIVATE test_apps)

tilewright_add_library(develop FROM test_apps_generator)
tilewright_add_library(develop_automatic FROM test_apps_generator GENERATOR develop
  AUTOSCHEDULER Halide::Mullapudi2016 PARAMS result_type=uint16 autoscheduler.parallelism=4)
tilewright_add_library(shrink_tent FROM test_apps_generator GENERATOR shrink_bytes
  NAMESPACE apps FUNCTION_NAME tent PARAMS kernel=tent TARGETS x86-64-linux-avx2 x86-64-linux)
tilewright_add_library(survey FROM test_apps_generator REGISTRATION survey_registration
  PARAMS pictures.size=3 offsets.type=int32 limit.type=int32 masked=true)

# GoogleTest's main() must be found before ours, though it is named later.
add_executable(test_generators generators_test.cpp "${survey_registration}")
target_link_libraries(test_generators PRIVATE tilewright::halide test_apps
  develop develop_automatic shrink_tent survey GTest::gmock_main)
target_compile_options(test_apps PRIVATE -O0)
tilewright_test_code(test_generators)
gtest_discover_tests(test_generators DISCOVERY_MODE PRE_TEST)
add_test(NAME Generators.AProgramKeepsTheMainOfALibrary COMMAND test_generators --gtest_list_tests)

tilewright_add_library(scale SOURCES ../package/scale_generator.cpp PARAMS factor=3)
add_executable(library_consumer ../package/library_consumer.cpp)
target_link_libraries(library_consumer PRIVATE scale)
add_test(NAME Package.BuildTreeCompilesAGenerator COMMAND library_consumer)
set_tests_properties(Package.BuildTreeCompilesAGenerator PROPERTIES PASS_REGULAR_EXPRESSION "^121")

# The linter reads these.
add_custom_target(generated_headers)
add_dependencies(generated_headers develop develop_automatic shrink_tent survey scale)
