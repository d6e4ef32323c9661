// Package input reads users' YAML and JSON files into documents that know the line of every field,
// and describes what is wrong with them.
package input

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Stdin is the file name that problems in standard input carry.
const Stdin = "<stdin>"

// Read parses files, the .yaml, .yml and .json files at any depth of folders,
// and standard input for "-". A file with an error gives no document.
func Read(paths []string, stdin io.Reader) ([]Doc, Problems) {
	var docs []Doc
	var problems Problems
	seen := map[string]bool{}
	for _, path := range paths {
		files, err := filesAt(path)
		if err != nil {
			problems = append(problems, unreadable(path, err))
		}
		for _, file := range files {
			if seen[file] {
				continue
			}
			seen[file] = true
			d, p := readFile(file, stdin)
			docs, problems = append(docs, d...), append(problems, p...)
		}
	}
	return docs, problems
}

func filesAt(path string) ([]string, error) {
	if info, err := os.Stat(path); path == "-" || err != nil || !info.IsDir() {
		return []string{filepath.Clean(path)}, nil //nolint:nilerr // Opening the file reports it.
	}
	var files []string
	err := fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		hidden := err == nil && name != "." && strings.HasPrefix(entry.Name(), ".")
		switch {
		case err != nil:
			return err
		case hidden && entry.IsDir():
			return fs.SkipDir
		case !hidden && !entry.IsDir() &&
			slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))):
			files = append(files, filepath.Join(path, name))
		}
		return nil
	})
	if err == nil && len(files) == 0 {
		err = errors.New("the folder has no .yaml, .yml or .json file")
	}
	return files, err
}

func readFile(name string, stdin io.Reader) ([]Doc, Problems) {
	r := stdin
	if name == "-" {
		name = Stdin
	} else {
		f, err := os.Open(name) //nolint:gosec // Reading the files that the user names is the purpose.
		if err != nil {
			return nil, Problems{unreadable(name, err)}
		}
		defer f.Close() //nolint:errcheck // It is only read.
		r = f
	}
	data, err := io.ReadAll(io.LimitReader(r, MaxBytes+1))
	if err != nil {
		return nil, Problems{unreadable(name, err)}
	}
	return Parse(name, data)
}

func unreadable(name string, err error) Problem {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	}
	return Problem{File: name, Severity: Error, Message: fmt.Sprintf("cannot be read (%v); check the path", err)}
}
