find_package(CLI11 REQUIRED)
find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)

file(GLOB file_sources CONFIGURE_DEPENDS files/*.cpp)
add_library(tw_files STATIC ${file_sources})
target_link_libraries(tw_files PUBLIC tw_frontend_api PRIVATE JPEG::JPEG PNG::PNG)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(tw_commands STATIC ${sources})
target_link_libraries(tw_commands PUBLIC tw_files tw_frontend_c tw_frontend_onnx)
tilewright_use_precompiled(common_headers tw_files tw_commands)

add_executable(tilewright_cli main.cpp)
target_link_libraries(tilewright_cli PRIVATE tw_commands CLI11::CLI11)
set_target_properties(tilewright_cli PROPERTIES
  OUTPUT_NAME tilewright
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
# CLI11 takes far longer to optimise than to run.
set_source_files_properties(main.cpp PROPERTIES
  COMPILE_OPTIONS -O0
  COMPILE_DEFINITIONS TILEWRIGHT_VERSION="${PROJECT_VERSION}")

if(TILEWRIGHT_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
  include(GoogleTest)

  file(GLOB test_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/tests/cli/*.cpp")
  add_executable(test_cli ${test_sources})
  add_dependencies(test_cli tilewright_cli tilewright_demo)
  target_include_directories(test_cli PRIVATE "${PROJECT_SOURCE_DIR}/tests")
  target_link_libraries(test_cli PRIVATE tw_commands JPEG::JPEG PNG::PNG GTest::gmock_main
    nlohmann_json::nlohmann_json)
  tilewright_test_code(test_cli)
  target_compile_definitions(test_cli PRIVATE
    TILEWRIGHT_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
    TILEWRIGHT_COMMAND="$<TARGET_FILE:tilewright_cli>"
    TILEWRIGHT_CLANG="${TILEWRIGHT_CLANG}"
    TILEWRIGHT_DEMO="$<TARGET_FILE:tilewright_demo>")
  set_target_properties(test_cli PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
  gtest_discover_tests(test_cli DISCOVERY_MODE PRE_TEST)
endif()
