add_executable(weir-bench
  floor.c isolate.c load.c main.c origin.c process.c results.c rows.c subjects.c trial.c wire.c)
target_compile_definitions(weir-bench PRIVATE
  WEIR_PROGRAM="${PROJECT_BINARY_DIR}/${WEIR_BINDIR}/weir")
target_link_libraries(weir-bench PRIVATE weir_warnings weir_base m)
