add_library(weir_conf STATIC
  credentials.c filesystem.c guard.c json.c keys.c loader.c
  network.c options.c pattern.c policy.c ruleset.c settings.c tls.c)
target_link_libraries(weir_conf PUBLIC weir_base
  PRIVATE weir_warnings PkgConfig::cjson PkgConfig::idn2)
