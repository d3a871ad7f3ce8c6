// Command bare is the yardstick of the serving benchmark: net/http, writing the bytes of a file and doing nothing else.
// Further arguments are names and values of headers to send too.
package main

import (
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"strconv"
)

func main() {
	body, err := os.ReadFile(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("bare server at", listener.Addr())
	headers := append([]string{"Content-Type", "application/octet-stream", "Content-Length", strconv.Itoa(len(body))}, os.Args[2:]...)
	log.Fatal(http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		_, _ = w.Write(body)
	})))
}
