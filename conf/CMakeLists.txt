add_library(weir_conf STATIC
  credentials.c filesystem.c glob.c guard.c json.c keys.c loader.c
  network.c options.c pattern.c policy.c readings.c request_keys.c requests.c
  ruleset.c scope.c scope_index.c settings.c tls.c)
target_link_libraries(weir_conf PUBLIC weir_base
  PRIVATE weir_warnings PkgConfig::cjson PkgConfig::idn2)
