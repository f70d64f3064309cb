pkg_check_modules(criterion REQUIRED IMPORTED_TARGET criterion)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(weir_test_support STATIC ${support_sources})
target_link_libraries(weir_test_support
  PUBLIC weir_base PkgConfig::cjson PkgConfig::criterion PkgConfig::openssl
  PRIVATE weir_warnings)
add_subdirectory(built)

# add_launch(TEST FOLDER [--unprivileged])
function(add_launch test folder)
  add_test(NAME ${test}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/support/launch.sh ${ARGN} ${PROJECT_BINARY_DIR} ${folder})
  set_tests_properties(${test} PROPERTIES TIMEOUT 240 SKIP_RETURN_CODE 77)
endfunction()

# Each folder is one Criterion program, which runs its tests in parallel.
foreach(folder unit proxy run)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
  if(sources)
    add_executable(test-${folder} ${sources})
    target_link_libraries(test-${folder} PRIVATE weir_test_support weir_warnings)
    add_launch(${folder} ${folder})
  endif()
endforeach()

if(TARGET test-unit)
  target_link_libraries(test-unit PRIVATE
    $<TARGET_NAME_IF_EXISTS:weir_proxy> $<TARGET_NAME_IF_EXISTS:weir_conf>)
endif()
if(TARGET test-run)
  add_launch(run-unprivileged run --unprivileged)
endif()
