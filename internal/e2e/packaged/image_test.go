package packaged

import (
	"archive/tar"
	"bytes"
	"crypto/x509"
	"debug/elf"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/v1/mutate"

	"github.com/provider-slo/provider-slo/internal/testbed"
	"github.com/provider-slo/provider-slo/internal/xpkg"
)

func TestRuntimeImages(t *testing.T) {
	root, err := testbed.Root()
	must(t, err)
	paths, err := filepath.Glob(filepath.Join(root, "dist", "provider-slo-*.xpkg"))
	must(t, err)
	images, err := xpkg.Load(paths...)
	if must(t, err); len(images) == 0 {
		t.Fatal("dist has no provider; run make package")
	}
	for _, img := range images {
		config, err := img.ConfigFile()
		must(t, err)
		files := map[string][]byte{}
		for archive := tar.NewReader(mutate.Extract(img)); ; {
			header, err := archive.Next()
			if errors.Is(err, io.EOF) {
				break
			}
			must(t, err)
			files["/"+header.Name], err = io.ReadAll(archive)
			must(t, err)
		}

		// The second is the one that examples/ui.yaml runs.
		for _, path := range []string{config.Config.Entrypoint[0], "/usr/local/bin/kubectl-slo"} {
			program, err := elf.NewFile(bytes.NewReader(files[path]))
			must(t, err)
			machines := map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}
			if program.Machine != machines[config.Architecture] {
				t.Errorf("the %s image has a program for %s", config.Architecture, program.Machine)
			}
			if slices.ContainsFunc(program.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
				t.Errorf("%s is not static", path)
			}
		}
		if user, _, _ := strings.Cut(config.Config.User, ":"); user == "" || user == "0" || user == "root" {
			t.Errorf("the user is %q", config.Config.User)
		}
		if !x509.NewCertPool().AppendCertsFromPEM(files["/etc/ssl/certs/ca-certificates.crt"]) {
			t.Error("the image trusts no certificate authority")
		}
	}
}
