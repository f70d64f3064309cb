add_library(weir_sandbox STATIC
  command.c descriptors.c environment.c filter.c firewall.c init.c job.c mounts.c namespaces.c
  netlink.c network.c notices.c privileges.c publish.c routes.c sandbox.c sidecar.c sockets.c
  supervise.c)
target_link_libraries(weir_sandbox
  PUBLIC weir_base weir_conf
  PRIVATE weir_warnings PkgConfig::mnl PkgConfig::nftnl PkgConfig::seccomp)
