add_library(weir_certs STATIC authority.c issue.c keystore.c leaves.c pem.c roots.c)
target_link_libraries(weir_certs PUBLIC weir_base PkgConfig::openssl Threads::Threads
  PRIVATE weir_warnings)
