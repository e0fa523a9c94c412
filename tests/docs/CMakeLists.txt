# A test for each user's page, so a new page fails until one of its snippets is tested.
file(GLOB pages CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/docs/*.md)
list(TRANSFORM pages REPLACE "\\.md$" "")
list(REMOVE_ITEM pages architecture figures)
foreach(page IN LISTS pages ITEMS links)
    add_test(NAME Docs.${page} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check ${PROJECT_BINARY_DIR} ${CMAKE_CXX_COMPILER} ${page})
    set_tests_properties(Docs.${page} PROPERTIES TIMEOUT 300 SKIP_RETURN_CODE 77)
endforeach()
