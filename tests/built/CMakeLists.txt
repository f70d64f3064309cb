# What is too slow to make in each test. launch.sh hands the tests a copy of out/.
set(here ${CMAKE_CURRENT_SOURCE_DIR})
add_custom_command(OUTPUT out/pki/client.pem DEPENDS pki.sh COMMAND ${here}/pki.sh out/pki)
add_custom_command(OUTPUT out/go-get DEPENDS get.go
  COMMAND go build -ldflags=-s -o out/go-get ${here}/get.go)
add_custom_command(OUTPUT out/Get.class DEPENDS Get.java
  COMMAND javac --release 11 -d out ${here}/Get.java)
add_custom_target(test-built ALL DEPENDS out/pki/client.pem out/go-get out/Get.class)
