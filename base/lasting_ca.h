/* Where `weir ca init` keeps its CA, within USER_DATA. */
#pragma once

#define LASTING_CA_FOLDER "weir"
#define LASTING_CA_CERTIFICATE LASTING_CA_FOLDER "/ca.pem"
#define LASTING_CA_KEY LASTING_CA_FOLDER "/ca-key.pem"
