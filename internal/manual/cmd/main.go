// Command cmd updates the reference pages in docs, for make generate.
package main

import (
	"log"
	"os"
	"path/filepath"

	"github.com/provider-slo/provider-slo/internal/manual"
)

func main() {
	sections, err := manual.Sections()
	if err != nil {
		log.Fatal(err)
	}
	for name, section := range sections {
		path := filepath.Join("docs", name)
		page, err := os.ReadFile(path)
		if err == nil {
			err = os.WriteFile(path, []byte(manual.Update(string(page), section)), 0o600)
		}
		if err != nil {
			log.Fatalf("every kind needs a reference page: %v", err)
		}
	}
}
