package problem

import (
	"errors"
	"fmt"
)

// The classes of Error, by what has to happen next. Test with errors.Is.
var (
	// ErrAbsent means that the backend said, in so many words, that the thing
	// does not exist. A failed or doubtful read is never absent.
	ErrAbsent = errors.New("absent")
	// ErrRejected means that the content must change. Nothing was written.
	ErrRejected = errors.New("rejected")
	// ErrConflict means that somebody else wrote first. The part that they
	// changed was not written; read again and retry.
	ErrConflict = errors.New("conflict")
	// ErrUnauthorized means that the credentials must change. Nothing was written.
	ErrUnauthorized = errors.New("unauthorized")
	// ErrUnavailable means that a retry may succeed. A write may have happened,
	// or may yet happen.
	ErrUnavailable = errors.New("unavailable")
)

// An Error is a failed request. The same fault gives the same text, which
// names the cause and the fix, and holds no credentials.
type Error struct {
	Class   error
	Message string
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.Class }

// Errorf returns an Error of the class.
func Errorf(class error, format string, args ...any) error {
	return &Error{Class: class, Message: fmt.Sprintf(format, args...)}
}
