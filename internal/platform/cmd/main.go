// Command cmd prints the Configuration's manifests, for make generate.
package main

import (
	"log"
	"os"

	"github.com/provider-slo/provider-slo/internal/platform"
)

func main() {
	text, err := platform.Generate()
	if err == nil {
		_, err = os.Stdout.Write(text)
	}
	if err != nil {
		log.Fatal(err)
	}
}
