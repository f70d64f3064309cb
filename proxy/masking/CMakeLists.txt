add_library(weir_masking STATIC dictionary.c forms.c masking.c secrets.c swap.c)
# Heads come from weir_proxy. CMake repeats static libraries that need each other.
target_link_libraries(weir_masking PUBLIC weir_base weir_conf
  PRIVATE weir_warnings weir_proxy PkgConfig::openssl)
