// Package problem sorts errors by what has to happen next: a user corrects a
// field, something missing gets created, or a request is tried again.
package problem

import (
	"errors"
	"fmt"
	"strings"
)

// An InvalidError is input that no retry will mend.
type InvalidError struct {
	// Field is the path to the input, such as rules[2].expr.
	Field string
	// Problem says what is wrong, and the fix.
	Problem string
}

func (e *InvalidError) Error() string { return e.Field + ": " + e.Problem }

// Invalid returns an InvalidError.
func Invalid(field, format string, args ...any) error {
	return &InvalidError{Field: field, Problem: fmt.Sprintf(format, args...)}
}

// Within prefixes the field of an InvalidError with its parent's path.
func Within(parent string, err error) error {
	e, ok := errors.AsType[*InvalidError](err)
	if !ok {
		return err
	}
	return &InvalidError{Field: strings.Trim(parent+"."+e.Field, "."), Problem: e.Problem}
}

// A MissingError is a reference to an object that does not exist yet.
type MissingError struct {
	Field   string
	Problem string
}

func (e *MissingError) Error() string { return e.Field + ": " + e.Problem }

// Missing returns a MissingError.
func Missing(field, format string, args ...any) error {
	return &MissingError{Field: field, Problem: fmt.Sprintf(format, args...)}
}

// A ConfigError is a provider config, or a Secret of one, that cannot be used.
type ConfigError struct{ Err error }

func (e *ConfigError) Error() string { return e.Err.Error() }

func (e *ConfigError) Unwrap() error { return e.Err }

// IsInvalid reports whether the error is an InvalidError.
func IsInvalid(err error) bool {
	_, ok := errors.AsType[*InvalidError](err)
	return ok
}

// IsMissing reports whether the error is a MissingError.
func IsMissing(err error) bool {
	_, ok := errors.AsType[*MissingError](err)
	return ok
}

// IsLasting reports whether the same request would fail again until something changes.
func IsLasting(err error) bool {
	return IsInvalid(err) || IsMissing(err) || errors.Is(err, ErrRejected)
}
