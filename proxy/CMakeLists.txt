add_subdirectory(masking)

add_library(weir_proxy STATIC
  egress/dial.c egress/dns_client.c egress/interfaces.c egress/parent.c egress/resolver.c
  entrance/capture.c entrance/listener.c entrance/proxy.c entrance/stub.c entrance/synthetic.c
  http/exchange.c http/http1.c http/pool.c http/reply.c http/server.c
  io/closer.c io/flow.c io/loop.c io/pipe.c io/stream.c
  wire/dns.c wire/head.c wire/hello.c wire/http1_parser.c wire/sniff.c wire/socks.c wire/target.c
  events.c failure.c gate.c notices.c screen.c tunnel.c worker.c)
target_link_libraries(weir_proxy PUBLIC weir_base weir_conf llhttp PkgConfig::cares Threads::Threads
  PRIVATE weir_warnings PkgConfig::cjson)
target_link_libraries(weir_proxy PUBLIC weir_masking)

add_executable(weir-proxy
  program/bind.c program/ca.c program/main.c program/sandboxed.c program/standalone.c)
target_link_libraries(weir-proxy PRIVATE weir_warnings weir_certs weir_proxy)
set_target_properties(weir-proxy PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${WEIR_LIBEXECDIR})
install(TARGETS weir-proxy DESTINATION ${WEIR_LIBEXECDIR})
