include("${CMAKE_CURRENT_LIST_DIR}/tilewright-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/tilewright-add-library.cmake")
