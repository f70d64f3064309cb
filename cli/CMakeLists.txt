add_executable(weir main.c proxy.c run.c)
target_link_libraries(weir PRIVATE weir_warnings weir_base weir_conf weir_sandbox)
target_compile_definitions(weir PRIVATE WEIR_PROXY_PROGRAM="../${WEIR_LIBEXECDIR}/weir-proxy")
set_target_properties(weir PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${WEIR_BINDIR})
target_sources(weir PRIVATE check.c
  check/agent.c check/hosts.c check/output.c check/paths.c check/remarks.c check/suffixes.c)
target_link_libraries(weir PRIVATE PkgConfig::cjson ${CMAKE_DL_LIBS})
target_include_directories(weir SYSTEM PRIVATE ${psl_INCLUDE_DIRS})
install(TARGETS weir DESTINATION ${WEIR_BINDIR})
