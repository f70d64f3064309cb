// Prints the HTTP version and the body of each URL among its arguments.
package main

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
)

func main() {
	for _, url := range os.Args[1:] {
		response, err := http.Get(url)
		if err != nil {
			log.Fatal(err)
		}
		// Go refuses such a certificate by itself from 1.23 on.
		if response.TLS.PeerCertificates[0].SerialNumber.Sign() <= 0 {
			log.Fatal("the serial number is not positive")
		}
		fmt.Print(response.Proto, " ")
		if _, err := io.Copy(os.Stdout, response.Body); err != nil {
			log.Fatal(err)
		}
	}
}
