// Command cmd prints the dashboard as JSON, for make generate.
package main

import (
	"encoding/json"
	"log"
	"os"

	"github.com/provider-slo/provider-slo/internal/dashboard"
)

func main() {
	d, err := dashboard.Build()
	if err != nil {
		log.Fatal(err)
	}
	out := json.NewEncoder(os.Stdout)
	out.SetIndent("", "  ")
	if err := out.Encode(d); err != nil {
		log.Fatal(err)
	}
}
