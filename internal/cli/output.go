package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"
	"golang.org/x/term"
	kyaml "sigs.k8s.io/yaml"

	"github.com/provider-slo/provider-slo/internal/manifest/input"
)

// A format is the value of --output.
type format string

const (
	formatJSON format = "json"
	formatYAML format = "yaml"
	formatWide format = "wide"
	formatCSV  format = "csv"
	formatHTML format = "html"
)

// moreFormats is the annotation in which a command lists its formats besides json and yaml.
const moreFormats = "formats"

func (f *format) String() string { return string(*f) }

func (*format) Type() string { return "format" }

func (f *format) Set(value string) error {
	*f = format(value)
	return nil
}

func formatsOf(cmd *cobra.Command) []string {
	return append([]string{string(formatJSON), string(formatYAML)}, strings.Fields(cmd.Annotations[moreFormats])...)
}

// checkOutput refuses a format that the command does not have.
func (a *app) checkOutput(cmd *cobra.Command, _ []string) error {
	formats := formatsOf(cmd)
	if a.output == "" || a.output == "text" || slices.Contains(formats, string(a.output)) {
		return nil
	}
	last := len(formats) - 1
	return fmt.Errorf("--output is %q; use %s or %s, or leave it out", a.output, strings.Join(formats[:last], ", "),
		formats[last])
}

// note writes a line to standard error, where a failure has nobody to go to.
func (a *app) note(format string, args ...any) { _, _ = fmt.Fprintf(a.ErrOut, format+"\n", args...) }

// progress shows what is going on, in one line of a terminal. "" clears it.
func (a *app) progress(text string) {
	if f, ok := a.ErrOut.(*os.File); ok && term.IsTerminal(int(f.Fd())) { //nolint:gosec // A descriptor fits an int.
		_, _ = fmt.Fprintf(f, "\r\x1b[K%.78s", text)
	}
}

// print writes a command's result, as JSON, as YAML or for people.
func (a *app) print(result any, text func() string) error {
	if a.output != formatYAML {
		return a.printFile(result, text)
	}
	data, err := kyaml.Marshal(result)
	if err != nil {
		return fmt.Errorf("cannot write YAML: %w", err)
	}
	_, err = a.Out.Write(data)
	return err
}

// printFile is print for a result whose form for people is YAML already.
func (a *app) printFile(result any, text func() string) error {
	if a.output != formatJSON {
		_, err := io.WriteString(a.Out, text())
		return err
	}
	encoder := json.NewEncoder(a.Out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(result)
}

// report writes problems to standard error, and fails if any is an error.
func (a *app) report(problems input.Problems) error {
	for _, p := range problems.Sorted() {
		a.note("%s", p)
	}
	return foundIf(problems.Failed())
}

func foundIf(wrong bool) error {
	if wrong {
		return exitError(ExitFound)
	}
	return nil
}

// encodeYAML gives one document. The library's encoder keeps all that it has
// written in memory, so each document gets its own.
func encodeYAML[T any](document T) ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(document), encoder.Close()); err != nil {
		return nil, fmt.Errorf("cannot write YAML: %w", err)
	}
	return out.Bytes(), nil
}

// count gives a number and a noun that takes an s.
func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
